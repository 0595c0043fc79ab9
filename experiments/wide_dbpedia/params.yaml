# TransET+ at full width. The settings follow those of the checkout's params.yaml, at 100 dimensions.
datasets: [db100k]
sources: {db100k: {splits: ../inputs/db100k}}
models: [transet_plus]
train:
  datasets:
    db100k:
      transet_plus: {dim: 500, negatives: 1024, temperature: 6, n3: 0.04, negative_weight: 75, epochs: 18,
                     check_every: 6}
