# Edit and run `dvc repro`, or try a change with `dvc exp run -S rho=0.5`.
# docs/settings.md lists every setting.

rho: 0.3      # TransET's soft type constraint: the share of negatives of the slot's own type
seed: 0
device: auto  # or cpu, cuda, cuda:1

# Built in: geo dbpedia dbpedia98k fb15k fb15k237 wn18 wn18rr codex_m wn11 fb13 umls
datasets: [geo]
models: [popularity, transe, transh, transr, transd, transet, transrft, transet_plus]

# Your own graphs, to name in `datasets`. For example:
#   mine:  {triples: [inputs/facts.nt.bz2], ontology: [inputs/schema.owl], types: [inputs/types.nt]}
#   ready: {splits: inputs/ready}  # holds train.tsv, valid.tsv and test.tsv
sources: {}

sample:  # the dense part to use of a large graph, or `all`
  dbpedia: {entities: 98000, triples: 600000}

split:  # with a seed of its own, so that runs of different seeds share a test set
  valid: 0.1
  test: 0.1
  seed: 0
  group_pairs: auto  # split symmetric, inverse and twin relations by entity pair; true: all; false: none

train:  # the later layer wins; `auto` is the model's own default
  defaults:
    recipe: auto
    dim: 100
    lr: auto
    margin: auto
    batch_size: auto
    epochs: auto    # at most
    patience: auto  # checks of valid without a gain before stopping; 0 runs every epoch
  models:           # by run; a variant is, for example, transet_l1: {model: transet, norm: 1}
    transe: {}
    transh: {}
    transr: {}
    transd: {}
    transet: {}
    transrft: {}
    transet_plus: {}
  datasets:         # by dataset, then run; chosen on valid
    fb15k:
      transet: {recipe: softmax, lr: 0.07, temperature: 8, n3: 0.005, negatives: 512, epochs: 30}
      transet_margin: {model: transet, recipe: margin, lr: 0.004, margin: 0.35, type_rate: 0.1, epochs: 1000,
                       patience: 0}
      transrft: {lr: 0.003, shared_rows: sum, epochs: 400, check_every: 50}
      transet_plus: {temperature: 8, n3: 0.01, rotation: false, kernel_rate: 0.15, epochs: 15}
      complex_n3: {model: complex, evidence: true, n3: 0.005, negatives: 512, negative_weight: 20, epochs: 21}
    fb15k237:
      complex: {n3: 0.05}
      distmult: {dim: 200, n3: 0.05}
      transet_plus: {dim: 200, n3: 0.05, rotation: false, kernel_rate: 0.15, path_length: 3}
      complex_n3: {model: complex, evidence: true, n3: 0.05, path_length: 3}
    wn18rr:
      complex: {lr: 0.3, n3: 0.1}
      distmult: {dim: 200, lr: 0.3, n3: 0.1}
      rotate: {lr: 0.1, n3: 0.05, min_gain: 0.0005}
      transet_plus: {dim: 200, n3: 0.05, hidden: 0.1}
      complex_n3: {model: complex, evidence: true, lr: 0.3, n3: 0.1}
    codex_m:
      transet_plus: {dim: 200, rotation: false}
    wn18:
      transrft: {lr: 0.01, margin: 4, epochs: 600, check_every: 100}
    wn11:
      transrft: {stop_on: accuracy, sampler: bernoulli, lr: 0.005, margin: 10, epochs: 800, check_every: 50}
    fb13:
      transrft: {stop_on: accuracy, recipe: adversarial, sampler: typed_bernoulli, slot_types: inferred,
                 margin: 12, temperature: 0.1, epochs: 40, check_every: 2}
    db100k:         # for a `sources` entry of that name
      transet: {recipe: softmax, temperature: 5, n3: 0.04, negatives: 1536, epochs: 15}
      transet_plus: {temperature: 5, rotation: false, kernel_rate: 0.15, negatives: 1024, epochs: 18,
                     check_every: 6, text: false}  # the names reveal the split
      complex_n3: {model: complex, evidence: true, n3: 0.06, negatives: 1024, negative_weight: 20, epochs: 24,
                   check_every: 6, text: false}

evaluate:
  hits_at: [1, 3, 10]
