# Each target sets up what it needs in .venv, given only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test lint

# The URL goes through the environment, unexpanded, so that neither make nor the shell reads it.
unexport URL
run: export SAFEFETCH_URL := $(or $(value URL),demo)
run: .venv/run-ready
	@$(BIN)/python -m safefetch "$$SAFEFETCH_URL"

# `make test FENCE="command"` runs the tests inside that command, as CI does with a network namespace.
test: .venv/test-ready $(if $(shell command -v npm),.venv/node-ready)
	$(FENCE) $(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: .venv/test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=python3.11")'
	@$(PYTHON) -m venv .venv

.venv/run-ready: pyproject.toml .venv/pyvenv.cfg
	@echo "Installing safefetch into .venv" >&2
	@$(BIN)/python -m pip install --quiet --editable . >&2
	@touch $@

.venv/test-ready: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ .venv/run-ready

# The gateway is tested against MCP's reference filesystem server. Without npm, that test is skipped.
.venv/node-ready: .venv/pyvenv.cfg
	npm install --silent --prefix .venv/node --no-package-lock --ignore-scripts @modelcontextprotocol/server-filesystem
	@touch $@
