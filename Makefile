# Needs Python 3.11 or newer. `make run ARGS="--config preset=dep-paper"` passes options on.
PYTHON ?= python3
BIN := .venv/bin
PIP := -m pip install --quiet --disable-pip-version-check
PINS := --constraint envs/requirements.txt --constraint envs/dev.txt
OLDEST_SKLEARN := 1.6.1

.PHONY: run test lint test-oldest-sklearn test-newest test-lowest test-firmware test-install test-conda test-slurm rule-graph pins

run: .venv/.ready
	@$(BIN)/ensprune run $(ARGS)

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup $(ARGS)

lint: .venv/.dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules examples/paper/Snakefile
	$(BIN)/snakemake --lint
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests marked `sklearn_compat`, with the oldest supported scikit-learn first on the path.
test-oldest-sklearn: .venv/.dev-ready .venv/sklearn-$(OLDEST_SKLEARN)
	export PYTHONPATH="$$PWD/.venv/sklearn-$(OLDEST_SKLEARN)" && \
	$(BIN)/python -c 'import sklearn; assert sklearn.__version__ == "$(OLDEST_SKLEARN)"' && \
	$(BIN)/pytest -m sklearn_compat $(ARGS)

# The tests that touch other libraries' models, on Python 3.13 or newer and without pins.
test-newest:
	tests/system/newest.sh $(ARGS)

# Needs Debian's gcc-arm-none-eabi and qemu-system-arm. Runs an exported model on a Cortex-M4.
test-firmware: .venv/.dev-ready
	tests/system/firmware.sh

# A small study and the tests of the extras, with the lowest version of every dependency.
test-lowest:
	PYTHON=$(PYTHON) tests/system/lowest.sh $(ARGS)

# A small study from a wheel and from a git URL, in a new, read-only environment.
test-install: .venv/.dev-ready
	tests/system/install.sh

# Needs micromamba, mamba or conda.
test-conda:
	tests/system/conda.sh

# Needs root, and Debian's slurm-wlm, munge and iproute2. Starts a SLURM of its own on loopback.
test-slurm: .venv-slurm/.ready
	tests/system/slurm.sh

# Needs Graphviz.
rule-graph: .venv/.ready
	$(BIN)/ensprune run --rulegraph > .venv/rule-graph.dot
	dot -Tsvg -Grankdir=LR -o docs/rule-graph.svg .venv/rule-graph.dot

# Record the versions in .venv as the pinned ones.
pins:
	$(BIN)/python envs/pin.py

.venv/.ready: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("ensprune needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12")'
	@echo "Installing into .venv; this happens once."
	@$(PYTHON) -m venv .venv
	@$(BIN)/python $(PIP) --requirement envs/requirements.txt
	@$(BIN)/python $(PIP) --no-deps --no-build-isolation --editable .
	@touch $@

.venv/.dev-ready: .venv/.ready envs/dev.txt
	$(BIN)/python $(PIP) $(PINS) --requirement envs/dev.txt
	@touch $@

.venv/sklearn-%: | .venv/.ready
	$(BIN)/python $(PIP) --no-deps --target $@ scikit-learn==$*

# Apart from .venv: with this plugin and no SLURM running, every start of Snakemake stalls.
.venv-slurm/.ready: envs/requirements.txt envs/slurm.txt pyproject.toml
	$(PYTHON) -m venv .venv-slurm
	.venv-slurm/bin/python $(PIP) --requirement envs/requirements.txt --requirement envs/slurm.txt
	.venv-slurm/bin/python $(PIP) --no-deps --no-build-isolation --editable .
	@touch $@
