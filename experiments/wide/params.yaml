# TransET+ at full width. The settings follow those of the checkout's params.yaml, at 100 dimensions.
datasets: [wn18, wn18rr, fb15k237, fb15k]
models: [transet_plus]
train:
  defaults: {dim: 500, negatives: 512}
  datasets:
    wn18:
      transet_plus: {temperature: 4, n3: 0.05, negative_weight: 50, epochs: 30, patience: 0}
    wn18rr:
      transet_plus: {temperature: 4, n3: 0.05, negative_weight: 50, epochs: 30, patience: 0}
    fb15k237:
      transet_plus: {temperature: 4, n3: 0.05, epochs: 15, path_length: 3}
    fb15k:
      transet_plus: {temperature: 8, n3: 0.003, epochs: 15}
