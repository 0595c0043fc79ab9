# The two main models, tuned, with one change each.
split: valid
start: tuned
runs:
  fb15k:
    transet:
    transet_no_type_vectors: {model: transet, type_rate: 0}
    transet_uniform: {model: transet, sampler: uniform}  # no typed negatives
    transet_no_types: {model: transet, sampler: uniform, type_rate: 0}
    transrft:
    transrft_rigid: {model: transrft, slack: 0}  # no flexible translation
    transrft_omega_in_loss: {model: transrft, neighbourhood: loss}  # as printed
    transrft_near: {model: transrft, near: 0.25}
    transrft_nearest: {model: transrft, near: 1, near_count: 1}  # the paper's similar entities
