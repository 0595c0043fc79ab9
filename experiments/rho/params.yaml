# TransET with each rho from 0 to 0.9. Each value gets a folder beside this file.
datasets: [fb15k]
models: [transet]
train:
  defaults: {recipe: margin, slot_types: declared, dim: 100, epochs: 1000, check_every: 25, patience: 4, check_facts: 5000}
  datasets:
    fb15k:
      transet: {margin: 0.25}
