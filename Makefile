VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
# uv unpacks the 6 GB of torch several times as fast as pip.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable
PYTEST := OMP_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 $(BIN)/python -m pytest --numprocesses 2 --durations 10

# Most installed modules are never imported, so uv compiles none, and Python caches bytecode on first import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup app demo test test-slow lint lock weights

setup: .venv/dev

.venv/plain: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet uv
	$(INSTALL) .
	touch $@

.venv/dev: .venv/plain
	$(INSTALL) ".[dev]"
	touch $@

app: .venv/plain
	$(BIN)/wayside app

demo: .venv/plain
	$(BIN)/wayside demo

test: setup
	$(PYTEST) --dist worksteal -m "not slow"

test-slow: setup
	$(PYTEST) --dist loadgroup -m slow

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/plain
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version $(VERSION) \
		--upgrade --no-annotate --custom-compile-command "make lock" --quiet --output-file constraints.txt

# Retrains every shipped weight. See docs/model-card.md.
weights: setup
	$(MAKE) --directory training DATA=$(abspath $(DATA))
