# Needs only Python 3.11 to 3.14: uv is installed into .tools, and the project into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked
DAGSTER_DEV := DAGSTER_HOME="$(CURDIR)/dagster_home" $(RUN) --extra ui dagster dev --host 127.0.0.1
ON_EVERY_CORE := --numprocesses auto --dist worksteal --core-each
# These repeat whole runs many times, so they run with the locked libraries only.
SLOW_TESTS := history/test_any_order.py history/test_edits.py history/test_remedies.py \
	history/test_teamwork.py orchestration/test_selections.py store/test_executors.py \
	store/test_faults.py store/test_races.py store/test_unchanged_rerun.py test_guide.py

.PHONY: run ui example-baseline example-traces stack test test-floors test-integration lint bench

run: $(UV)  ## Materialise the example datasets into ./skynet_store
	DAGSTER_HOME="$(CURDIR)/dagster_home" $(RUN) --no-default-groups skynet-pipeline run

ui: $(UV)  ## Start the Dagster UI, with schedules and sensors
	$(DAGSTER_DEV) --workspace workspace.yaml

example-baseline: $(UV)  ## Start the UI on a project that compares two variants
	$(DAGSTER_DEV) --python-file examples/baseline/definitions.py

example-traces: $(UV)  ## Start the UI on a project that tests on each new day's traces
	$(DAGSTER_DEV) --python-file examples/traces/definitions.py

stack: $(UV)  ## Start S3, Redis, Postgres, two Celery workers and the UI on loopback
	.ci/install-servers
	$(RUN) --all-extras python deploy/stack.py

test: $(UV)  ## Run the tests that need no server
	$(RUN) pytest $(ON_EVERY_CORE) --ignore tests/integration

test-floors: $(UV)  ## Run most of those tests with the oldest libraries that pyproject.toml allows
	$(UV) venv --quiet --allow-existing --no-project --python .tools/bin/python .tools/floors
	$(UV) pip compile --quiet --resolution lowest-direct --all-extras --python .tools/floors pyproject.toml >.tools/floors.txt
	$(UV) pip install --quiet --compile-bytecode --python .tools/floors --requirements .tools/floors.txt --group dev --editable .
	PATH="$(CURDIR)/.tools/floors/bin:$$PATH" pytest $(ON_EVERY_CORE) $(addprefix --ignore=tests/,integration $(SLOW_TESTS))

# These wait more than they compute, so they get more processes than there are cores.
test-integration: $(UV)  ## Run the tests that use real servers, a browser and the evaluation tools
	$(RUN) --all-extras --group integration pytest --numprocesses 3 --dist loadfile tests/integration

lint: $(UV)  ## Check style, types and the direction of imports
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) --all-extras mypy
	$(RUN) lint-imports --no-cache

bench: $(UV)  ## Measure speed and memory beside other tools; choose with SUITES="speed scale"
	$(RUN) --extra paraphrases --group bench python -m benchmarks $(SUITES)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet "uv>=0.13,<0.14"
