# The two main models with the settings that their papers print. Some differ for triple classification.
split: test
defaults: {recipe: margin, slot_types: declared, shared_rows: sum, patience: 0, check_facts: 5000}
variants:
  transet: {type_rate: 1, epochs: 1000, margin: 2}
  transet_classification: {model: transet, type_rate: 1, epochs: 1000, margin: 1, lr: 0.0003}
  transrft: {epochs: 500, lr: 0.001}
  transrft_bernoulli: {model: transrft, epochs: 500, lr: 0.001, sampler: bernoulli}
  transrft_classification: {model: transrft, epochs: 500, lr: 0.001, margin: 5, batch_size: 120}
  transrft_bernoulli_classification: {model: transrft, epochs: 500, lr: 0.001, margin: 5, batch_size: 120, sampler: bernoulli}
runs:
  fb15k:
    transet: {lr: 0.0002}
    transet_classification:
    transrft: {margin: 4, dim: 200}
    transrft_bernoulli: {margin: 4, dim: 200}
    transrft_classification:
    transrft_bernoulli_classification:
  db100k:
    transet: {lr: 0.0003}
    transet_classification:
  wn18:
    transrft: {margin: 5, lr: 0.0001}
    transrft_bernoulli: {margin: 5, lr: 0.0001}
  wn11:
    transrft: {margin: 10}
    transrft_bernoulli: {margin: 10}
  fb13:
    transrft: {margin: 5, dim: 200}
    transrft_bernoulli: {margin: 5, dim: 200}
