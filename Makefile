PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: install demo test test-slow lint bench

install: $(VENV)/compiled

demo: install
	$(BIN)/skewbench run quick

test: install
	$(BIN)/pytest -n 2 --dist loadscope

test-slow: install
	$(BIN)/pytest -m slow

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	-$(BIN)/pip install --quiet scikit-learn-intelex
	$(BIN)/python -m benchmarks

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or later is needed.")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable '.[dev]'
	touch $@

$(VENV)/compiled: $(VENV)/installed
	$(BIN)/python -m compileall -q skewbench algorithms tasks flows deployments
	$(BIN)/python -c 'from skewbench.tasks.train.warm_up import warm_up; warm_up()'
	touch $@
