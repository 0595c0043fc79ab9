# The TransRFT paper. TransE and TransH on FB15K are those of ../transet.
datasets: [wn18, fb15k, wn11, fb13]
models: [transrft, transrft_bernoulli, transe, transh, transh_bernoulli, unstructured, sme_linear,
         lfm, se, ntn, sme_bilinear, transrft_printed, transrft_bernoulli_printed,
         transrft_printed_classification, transrft_bernoulli_printed_classification]
train:
  defaults: {recipe: margin, slot_types: declared, dim: 100, epochs: 1000, check_every: 25, patience: 4, check_facts: 5000}
  models:  # the winners of ../tuning
    transrft: {margin: 3}
    transrft_bernoulli: {model: transrft, margin: 3, sampler: bernoulli}
    transe: {margin: 0.25}
    transh: {margin: 0.25}
    transh_bernoulli: {model: transh, margin: 0.25, sampler: bernoulli}
    unstructured: {margin: 0.125}
    sme_linear: {margin: 0.25}
    lfm: {margin: 0.25}
    se: {margin: 6}
    ntn: {margin: 0.25}
    sme_bilinear: {margin: 0.125}
    transrft_printed:
      {model: transrft, epochs: 500, patience: 0, shared_rows: sum}
    transrft_bernoulli_printed:
      {model: transrft, epochs: 500, patience: 0, shared_rows: sum, sampler: bernoulli}
    transrft_printed_classification:
      {model: transrft, epochs: 500, patience: 0, shared_rows: sum}
    transrft_bernoulli_printed_classification:
      {model: transrft, epochs: 500, patience: 0, shared_rows: sum, sampler: bernoulli}
  datasets:  # the runs to make; `epochs` keeps a baseline within about 3 minutes of one core
    wn18:
      transrft_printed: {lr: 0.0001, margin: 5}
      transrft_bernoulli_printed: {lr: 0.0001, margin: 5}
      transrft: {}
      transrft_bernoulli: {}
      transe: {}
      transh: {}
      transh_bernoulli: {}
      unstructured: {}
      sme_linear: {epochs: 300}
      lfm: {epochs: 275}
      se: {epochs: 150}
      sme_bilinear: {epochs: 100}
    fb15k:
      transrft_printed: {lr: 0.001, margin: 4, dim: 200}
      transrft_bernoulli_printed: {lr: 0.001, margin: 4, dim: 200}
      transrft_printed_classification: {lr: 0.001, margin: 5, batch_size: 120}
      transrft_bernoulli_printed_classification: {lr: 0.001, margin: 5, batch_size: 120}
      transrft: {}
      transrft_bernoulli: {}
      transh_bernoulli: {}
      unstructured: {}
      sme_linear: {epochs: 125}
      lfm: {epochs: 100}
      se: {epochs: 50}
      ntn: {epochs: 30}
      sme_bilinear: {epochs: 25}
    wn11:
      transrft_printed_classification: {lr: 0.001, margin: 10}
      transrft_bernoulli_printed_classification: {lr: 0.001, margin: 10}
      transrft: {stop_on: accuracy}
      transrft_bernoulli: {stop_on: accuracy}
      transe: {stop_on: accuracy}
      transh: {stop_on: accuracy}
      transh_bernoulli: {stop_on: accuracy}
      se: {stop_on: accuracy, epochs: 175}
      ntn: {stop_on: accuracy, epochs: 150}
      sme_bilinear: {stop_on: accuracy, epochs: 125}
    fb13:
      transrft_printed_classification: {lr: 0.001, margin: 5, dim: 200}
      transrft_bernoulli_printed_classification: {lr: 0.001, margin: 5, dim: 200}
      transrft: {stop_on: accuracy}
      transrft_bernoulli: {stop_on: accuracy}
      transe: {stop_on: accuracy}
      transh: {stop_on: accuracy}
      transh_bernoulli: {stop_on: accuracy}
      se: {stop_on: accuracy, epochs: 75, lr: 0.005}  # the default rate diverges here
      ntn: {stop_on: accuracy, epochs: 50}
      sme_bilinear: {stop_on: accuracy, epochs: 50}
