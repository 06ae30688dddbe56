PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint

demo: .venv/has-base
	$(BIN)/python -m nn.examples

test: .venv/has-test
	$(BIN)/python -m pytest

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

# Each target installs only the extra that it needs.
.venv/has-%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	touch $@
