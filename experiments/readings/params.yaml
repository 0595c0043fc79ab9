# Other readings of the papers, where `tuned` falls short of them. Each has a search of its own.
# They make one change each, and then some that helped are tried in pairs.
split: valid
start: search
defaults: {recipe: margin, slot_types: declared, epochs: 10000, check_every: 25, patience: 4, check_facts: 5000}
variants:
  transet_l1: {model: transet, norm: 1}
  transet_bernoulli: {model: transet, sampler: typed_bernoulli}
  transet_free_types: {model: transet, type_rate: 1}  # type vectors learn as fast as the others
  transet_l1_bernoulli: {model: transet, norm: 1, sampler: typed_bernoulli}
  transet_bernoulli_free_types: {model: transet, sampler: typed_bernoulli, type_rate: 1}
  transrft_l2: {model: transrft, sampler: bernoulli, norm: 2}
  transrft_wide: {model: transrft, sampler: bernoulli, dim: 200}
  transrft_near: {model: transrft, sampler: bernoulli, near: 0.25}  # the paper's similar entities
  transrft_omega_in_loss: {model: transrft, sampler: bernoulli, neighbourhood: loss}
  transrft_typed: {model: transrft, sampler: typed_bernoulli, slot_types: inferred}
  transrft_l2_typed: {model: transrft, sampler: typed_bernoulli, slot_types: inferred, norm: 2}
runs:
  fb15k: [transet_l1, transet_bernoulli, transet_free_types, transet_l1_bernoulli,
          transet_bernoulli_free_types]
  wn11: [transrft_l2, transrft_wide, transrft_near, transrft_omega_in_loss, transrft_typed]
  fb13: [transrft_l2, transrft_wide, transrft_near, transrft_omega_in_loss, transrft_typed,
         transrft_l2_typed]
