# Each target sets up .venv first. Choose the interpreter with: make run PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check
INSTALL = $(PIP) -r $< && touch $@
BENCHMARKS ?= search search_growth sweep tuning reading models text digits commands pages visitors

.PHONY: run test bench

run: .venv/run.done
	$(BIN)/python -m knn_core

test: .venv/test.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m pytest

bench: .venv/bench.done
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit 1; done

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

# The project itself goes in too, so that .venv has the knn-workbench command and runs exported scripts.
.venv/run.done: requirements.txt pyproject.toml | .venv/pyvenv.cfg
	@echo "Installing into .venv; this takes a minute or two."
	$(PIP) --editable . && touch $@

.venv/test.done: requirements-dev.txt .venv/run.done
	$(INSTALL)

.venv/bench.done: benchmarks/requirements.txt .venv/test.done
	$(INSTALL)
