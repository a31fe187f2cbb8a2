PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
SOURCES := pyproject.toml constraints.txt

.PHONY: demo test install lint shipped

demo: .venv/.base
	$(BIN)/shepherd demo

test: .venv/.dev
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile

install: .venv/.all

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --yes @biomejs/biome@2.6.11 ci --error-on-warnings

# Rebuilds the run that ships in the package, and the pictures in the docs.
shipped: .venv/.base
	rm -rf build/paddock
	$(BIN)/shepherd train --out build/paddock --seed 0
	$(BIN)/shepherd extract build/paddock
	rm -rf agents/shipped/paddock
	mv build/paddock agents/shipped/paddock
	$(BIN)/shepherd replay paddock --controller ecdt --out docs/images/episode.gif --force
	$(BIN)/shepherd plot paddock --out docs/images/polytopes.png --force

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("shepherd needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.base: $(SOURCES) | $(BIN)/python
	@echo "Installing into .venv, which takes a few minutes."
	$(PIP) --editable .
	touch $@

.venv/.dev: $(SOURCES) | $(BIN)/python
	$(PIP) --editable '.[dev]'
	touch .venv/.base $@

.venv/.all: $(SOURCES) | $(BIN)/python
	$(PIP) --editable '.[dev,onnx,video,bench]'
	touch .venv/.base .venv/.dev $@
