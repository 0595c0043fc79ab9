# `configure` gives each stage a settings file with only what it reads, hashes of its code and
# input files included. Stages depend on those files, so a change re-runs only what it affects.
# All depend on checked.json too, so that no name becomes a path or a command before it is checked.
stages:
  configure:
    cmd: python pipeline/run.py stage configure
    always_changed: true  # input files can lie anywhere, so it looks at them on every run
    params:
    - params.yaml:
    outs: [data/settings]

  summarise:  # it runs after `evaluate`, and stands here so that `dvc exp show` lists its figures first
    cmd: python pipeline/run.py stage summarise
    deps: [data/settings/summarise.json, metrics]
    metrics:
    - metrics.json: {cache: false}

  extract:
    matrix: {dataset: "${datasets}"}
    cmd: python pipeline/run.py stage extract ${item.dataset}
    deps:
    - data/settings/checked.json
    - data/settings/${item.dataset}/extract.json
    outs:
    - data/${item.dataset}/extract

  split:
    matrix: {dataset: "${datasets}"}
    cmd: python pipeline/run.py stage split ${item.dataset}
    deps:
    - data/settings/checked.json
    - data/settings/${item.dataset}/split.json
    - data/${item.dataset}/extract
    outs:
    - data/${item.dataset}/split
    - metrics/${item.dataset}/data.json: {cache: false}

  train:
    matrix: {dataset: "${datasets}", model: "${models}"}
    # `configure` makes this folder only for the rho and seed that it saw, so a run that skips it,
    # as with `-s`, fails if they have changed. Under `params`, rho would re-run every model.
    wdir: data/settings/_configured/rho-${rho}-seed-${seed}
    cmd: cd ../../../.. && python pipeline/run.py stage train ${item.dataset} ${item.model}
    deps:
    - run-configure-first
    - ../../checked.json
    - ../../${item.dataset}/train-${item.model}.json
    - ../../../${item.dataset}/split
    outs:
    - ../../../../models/${item.dataset}/${item.model}

  evaluate:
    matrix: {dataset: "${datasets}", model: "${models}"}
    cmd: python pipeline/run.py stage evaluate ${item.dataset} ${item.model}
    deps:
    - data/settings/checked.json
    - data/settings/${item.dataset}/evaluate-${item.model}.json
    - models/${item.dataset}/${item.model}
    outs:
    - data/_details/${item.dataset}/${item.model}
    metrics:
    - metrics/${item.dataset}/${item.model}.json: {cache: false}

  report:
    cmd: python pipeline/run.py stage report
    # Not models/: `dvc exp show --drop` fails if a dependency has the name of a setting.
    deps: [data/settings/report.json, data/_details, metrics]
    outs: [reports]

plots:
- reports/curves/loss: {x: epoch, y: loss}
- reports/curves/valid: {x: epoch, y: valid}
