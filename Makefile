PYTHON ?= python$(shell cat .python-version)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: repro test lint install benchmark gpu

repro: .venv/installed
	.venv/bin/dvc repro

test: .venv/installed-dev
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

lint: .venv/installed-dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

benchmark: .venv/installed-dev
	.venv/bin/python benchmarks/whole_runs.py
	.venv/bin/python benchmarks/training.py
	.venv/bin/python benchmarks/accuracy.py
	.venv/bin/python benchmarks/scale.py
	.venv/bin/python benchmarks/bounds.py
	.venv/bin/python benchmarks/sweeps.py
	.venv/bin/python benchmarks/figures.py

# It installs nothing, so that it can use the torch that a GPU machine has. docs/performance.md
# lists what else it needs.
gpu: export PYTHONPATH := $(CURDIR)/pipeline:$(PYTHONPATH)
gpu:
	python3 -c 'import torch; assert torch.cuda.is_available(), "torch finds no GPU"'
	python3 -m pytest tests/test_gpu.py
	python3 benchmarks/training.py $(or $(DATASET),fb15k) --device cuda --runs transe transet transet_plus

install: .venv/installed

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/bin/python
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/bin/python
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch .venv/installed $@
