# Every target sets up .venv first. Only Python 3.11+ and make are needed.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
INTEGRATIONS := .venv-integrations

OPERATIONS := specs/operations/openapi.yaml --traces specs/operations/traces
HELPDESK := specs/helpdesk/openapi.yaml

.PHONY: demo test lint generated bench live integrations

demo: $(READY)
	@$(BIN)/toolc build $(OPERATIONS)
	@PYTHONPATH=generated $(BIN)/python -B -m specs.operations.demo

# Many tests start toolc as a process, which would compile it anew where Python keeps no bytecode.
test: $(READY)
	$(BIN)/python -m compileall -qq compiler
	$(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder --ignore tests/live \
		--ignore tests/integrations

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff check --isolated generated
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --explicit-package-bases specs
	$(BIN)/lint-imports
	$(BIN)/toolc build $(OPERATIONS) --check
	$(BIN)/toolc build $(HELPDESK) --check

generated: $(READY)
	$(BIN)/toolc build $(OPERATIONS)
	$(BIN)/toolc build $(HELPDESK)

# ONLY=speed runs one benchmark.
bench: $(READY)
	$(BIN)/python -m tests.benchmarks $(ONLY)

# Installs six real servers, and works against each. ONLY=kinto takes one.
live: $(READY)
	$(BIN)/python -m compileall -qq compiler
	$(BIN)/python -m tests.live $(ONLY)
	$(if $(filter gitea,$(or $(ONLY),gitea)),$(BIN)/pytest -q tests/live)

# Tests against heavy outside software, in an environment of their own, so that the other
# tests and mypy see none of it. ONLY=frameworks takes that file or folder.
integrations: $(READY)
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(INTEGRATIONS)
	$(BIN)/uv pip install --quiet --python $(INTEGRATIONS) --editable '.[integrations]'
	$(BIN)/python -m compileall -qq compiler
	$(INTEGRATIONS)/bin/pytest -q tests/integrations/$(ONLY)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
