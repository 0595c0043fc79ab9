# Edit and run `dvc repro`, or try a change with `dvc exp run -S rho=0.5`.
# transkg's docs/settings.md lists every setting.

rho: 0.3      # TransET's soft type constraint: the share of negatives of the slot's own type
seed: 0
device: auto  # or cpu, cuda, cuda:1

# Built in: geo dbpedia dbpedia98k fb15k fb15k237 wn18 wn18rr codex_m wn11 fb13 umls
datasets: [geo]
models: [popularity, transet, transrft, transet_plus]

# Your own graphs, to name in `datasets`. For example:
#   mine:  {triples: [inputs/facts.nt.bz2], ontology: [inputs/schema.owl], types: [inputs/types.nt]}
#   ready: {splits: inputs/ready}  # holds train.tsv, valid.tsv and test.tsv
sources: {}

# The dense part to use of a large graph. For example, mine: {entities: 98000, triples: 600000}
sample: {}

split:  # with a seed of its own, so that runs of different seeds share a test set
  valid: 0.1
  test: 0.1
  seed: 0
  group_pairs: auto  # split symmetric, inverse and twin relations by entity pair; true: all; false: none

train:  # the later layer wins; `auto` is the model's own default
  defaults:
    recipe: auto
    dim: auto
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

evaluate:
  hits_at: [1, 3, 10]
