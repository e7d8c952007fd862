PYTHON ?= python3
BIN := .venv/bin
# Many containers set this, and every process of a test run would then compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run sandbox test test-postgres lint bench crash docs catalogues

run: .venv/.runtime
	@$(BIN)/inkbot

sandbox: .venv/.runtime
	@$(BIN)/python -m sandbox $(ARGS)

test: .venv/.development
	$(BIN)/pytest -q -n 3 --maxschedchunk 2 $(ARGS)

test-postgres: .venv/.development
	POSTGRES_OPTIONS="-c fsync=off -c synchronous_commit=off" tools/with-postgres $(MAKE) test

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.development
	tools/with-postgres $(BIN)/python -m tools.bench $(ARGS)

crash: .venv/.runtime
	$(BIN)/python -m tools.crash $(ARGS)

docs: .venv/.runtime
	$(BIN)/python -m tools.settings_reference

catalogues: .venv/.runtime
	$(BIN)/python -m tools.catalogues $(ARGS)

.venv/.runtime: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Inkbot needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

.venv/.development: .venv/.runtime requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@
