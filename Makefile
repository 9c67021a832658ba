PYTHON ?= python3
BIN := .venv/bin
CORE := frodokem-640-shake

.PHONY: demo setup test test-all lint figures clean

demo: .venv/.runtime
	$(BIN)/pqhdl generate $(CORE) -o build/$(CORE)
	$(BIN)/pqhdl sim $(CORE)
	@echo "The Verilog is in build/$(CORE)"

setup: .venv/.dev

test: .venv/.dev
	$(BIN)/pytest -n auto --dist worksteal -m "not exhaustive"

test-all: .venv/.dev
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

figures: .venv/.runtime
	$(BIN)/python benchmarks/figures.py

clean:
	rm -rf .venv build *.egg-info

.venv/.runtime: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("pqhdl needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

.venv/.dev: .venv/.runtime
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[dev]"
	@touch $@
