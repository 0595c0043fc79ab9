# The TransET paper on DBpedia. For the paper's own sample, which is downloaded, name dbpedia98k below.
rho: 0.3
datasets: [db100k]
sources: {db100k: {splits: ../inputs/db100k}}
models: [transe, transh, transd, transr, krear, tkrl, transet, transet_printed,
         transet_printed_classification]
train:
  defaults: {recipe: margin, slot_types: declared, dim: 100, epochs: 1000, check_every: 25, patience: 4, check_facts: 5000}
  models:  # the winners of ../tuning
    transe: {margin: 0.25}
    transh: {margin: 0.25}
    transd: {margin: 0.25}
    transr: {margin: 0.25}
    krear: {margin: 0.25}
    tkrl: {margin: 0.5}
    transet: {margin: 0.25}
    transet_printed: {model: transet, margin: 2, patience: 0, shared_rows: sum, type_rate: 1}
    transet_printed_classification: {model: transet, lr: 0.0003, margin: 1, patience: 0, shared_rows: sum,
                                     type_rate: 1}
  datasets:  # the runs to make; `epochs` keeps a baseline within about 4 minutes of one core
    db100k:
      transet_printed: {lr: 0.0003}
      transet_printed_classification: {}
      transet: {}
      transe: {}
      transh: {}
      transd: {}
      transr: {epochs: 100}
      krear: {epochs: 75}
      tkrl: {epochs: 50}
    dbpedia98k:
      transet_printed: {lr: 0.0003}
      transet_printed_classification: {}
      transet: {}
      transe: {}
      transh: {}
      transd: {}
      transr: {epochs: 100}
      krear: {epochs: 75}
      tkrl: {epochs: 50}
