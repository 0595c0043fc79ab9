# The trials that choose each model's `margin` for the other experiments.
datasets: [fb15k]
models: [transe, transh, transd, transet, transrft, unstructured, transr, krear, sme_linear, lfm,
         se, ntn, tkrl, sme_bilinear]
train:
  defaults: {recipe: margin, slot_types: declared, dim: 100, epochs: 20, check_every: 20, check_facts: 5000}
  models:
    transrft: {neighbourhood: none}  # ω is fitted afterwards, and would hide what a margin does
