PYTHON ?= python3
CORES ?= all
BASE ?= HEAD~1
BIN := .venv/bin

.PHONY: run test bench

run: .venv/installed
	$(BIN)/snakemake --cores $(CORES)

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

bench: .venv-peers/installed
	.venv-peers/bin/python -m benchmarks.peers
	.venv-peers/bin/python -m benchmarks.revision $(BASE)

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@

.venv-peers/installed: requirements.txt benchmarks/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --constraint requirements.txt --requirement benchmarks/requirements.txt --editable .
	touch $@
