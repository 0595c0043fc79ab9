# Every model of both papers under their margin recipe, with the same search on each dataset's valid.
split: test
start: search
defaults: {recipe: margin, slot_types: declared, epochs: 10000, check_every: 25, patience: 4, check_facts: 5000}
variants:
  transh_bernoulli: {model: transh, sampler: bernoulli}
  transrft_bernoulli: {model: transrft, sampler: bernoulli}
seeds: 3
runs:
  fb15k: [transe, transh, transh_bernoulli, transr, transd, krear, tkrl, transet,
          unstructured, se, sme_linear, sme_bilinear, lfm, ntn, transrft, transrft_bernoulli]
  db100k: [transe, transh, transr, transd, krear, tkrl, transet]
  wn18: [unstructured, se, sme_linear, sme_bilinear, lfm, transe, transh_bernoulli, transrft, transrft_bernoulli]
  wn11: [se, sme_bilinear, ntn, transe, transh, transh_bernoulli, transrft, transrft_bernoulli]
  fb13: [se, sme_bilinear, ntn, transe, transh, transh_bernoulli, transrft, transrft_bernoulli]
