# Needs Python 3.11 or newer. `make run ARGS="--config preset=dep-paper"` passes options on.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/.ready
	@$(BIN)/ensprune run $(ARGS)

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.ready: envs/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
