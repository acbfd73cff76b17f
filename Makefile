# Needs only Python 3.11 or later: uv is installed into .tools, and the project into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked

.PHONY: run ui test test-integration lint

run: $(UV)  ## Materialise the example datasets into ./skynet_store
	$(RUN) --no-default-groups skynet-pipeline run

ui: $(UV)  ## Start the Dagster UI, with schedules and sensors
	DAGSTER_HOME="$(CURDIR)/dagster_home" $(RUN) --extra ui dagster dev --workspace workspace.yaml --host 127.0.0.1

test: $(UV)  ## Run the tests that need no server
	$(RUN) pytest --numprocesses auto --ignore tests/integration

test-integration: $(UV)  ## Run the tests that use real servers, a browser and the evaluation tools
	$(RUN) --all-extras --group integration pytest tests/integration

lint: $(UV)  ## Check style, types and the direction of imports
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) --all-extras mypy
	$(RUN) lint-imports --no-cache

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet "uv>=0.13,<0.14"
