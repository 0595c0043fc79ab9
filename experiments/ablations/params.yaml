# What each part of the two main models is worth. Each run has the winner of ../tuning, and one change.
rho: 0.3
datasets: [fb15k]
models: [transet, transet_no_type_vectors, transet_uniform, transet_no_types, transet_bernoulli,
         transet_typed_by_size, transrft, transrft_rigid, transrft_neighbourhood_in_loss,
         transrft_near, transrft_nearest]
train:
  defaults: {recipe: margin, slot_types: declared, dim: 100, epochs: 1000, check_every: 25, patience: 4, check_facts: 5000}
  datasets:
    fb15k:
      transet: {model: transet, margin: 0.25, repeats: 3}
      # types only in the sampler
      transet_no_type_vectors: {model: transet, margin: 0.25, type_rate: 0}
      # types only in the vectors, and no rho
      transet_uniform: {model: transet, margin: 0.25, sampler: uniform}
      transet_no_types: {model: transet, margin: 0.25, sampler: uniform, type_rate: 0}
      transet_bernoulli: {model: transet, margin: 0.25, sampler: typed_bernoulli}
      # TKRL's sampler
      transet_typed_by_size: {model: transet, margin: 0.25, sampler: typed_by_size}
      transrft: {model: transrft, margin: 3, repeats: 3}
      # no flexible translation
      transrft_rigid: {model: transrft, margin: 3, slack: 0}
      # as printed
      transrft_neighbourhood_in_loss: {model: transrft, margin: 3, neighbourhood: loss}
      transrft_near: {model: transrft, margin: 3, near: 0.25}
      # the paper's similar entities
      transrft_nearest: {model: transrft, margin: 3, near: 1, near_count: 1}
