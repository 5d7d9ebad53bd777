PYTHON ?= python3
CORES ?= all
BASE ?= HEAD~1
BIN := .venv/bin

# The tests start Python hundreds of times, and each start would compile the same modules again.
unexport PYTHONDONTWRITEBYTECODE

# Several tests run at once, so a library's own threads would only wait for a core.
test test-oldest: export OPENBLAS_NUM_THREADS = 1
test test-oldest: export OMP_NUM_THREADS = 1

# One more than there are cores, as the workflow's tests spend some time waiting.
PYTEST := pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

.PHONY: run test lint test-oldest bench

run: .venv/installed
	$(BIN)/qrl run --cores $(CORES)

test: .venv/installed
	$(MAKE) --no-print-directory --jobs 2 common-kernels lint other-kernels
	$(BIN)/$(PYTEST)

%-kernels: .venv/installed
	$(BIN)/python -m tests.warm_up $*

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakemake --lint
	$(BIN)/mypy

test-oldest: .venv-oldest/installed
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-oldest/kernels .venv-oldest/bin/$(PYTEST)

bench: .venv-peers/installed
	.venv-peers/bin/python -m benchmarks.peers
	.venv-peers/bin/python -m benchmarks.trees
	.venv-peers/bin/python -m benchmarks.revision $(BASE)

# uv takes a fifth of the time that pip would.
.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint requirements.txt uv
	$(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --requirement requirements.txt --editable .
	touch $@

# Each lower bound becomes a pin on its own minor version. rliable needs an older arch than pip would choose.
.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-oldest
	sed -nE 's/.*"([a-z0-9-]+)(\[[a-z]+\])?>=([0-9.]+).*/\1==\3.*/p' pyproject.toml > .venv-oldest/oldest.txt
	.venv-oldest/bin/pip install --quiet --constraint .venv-oldest/oldest.txt --editable '.[dev]' rliable 'arch<8'
	touch $@

.venv-peers/installed: requirements.txt benchmarks/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --constraint requirements.txt --requirement benchmarks/requirements.txt --editable .
	touch $@
