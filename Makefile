.DEFAULT_GOAL := help
.PHONY: help venv postgres demo lint test test-programs test-providers test-operations test-frameworks simulate chaos chaos-short bench openapi lock
# Targets install into the same directories.
.NOTPARALLEL:

BIN := .venv/bin
# These tests start other programs, or wait out an outage in real time, which would make the main ones slow.
PROGRAMS := tests/commands tests/clients tests/transports/mcp tests/engine/load \
	tests/interfaces/rest/test_schemathesis.py tests/interfaces/rest/test_generated_client.py

# Expanded for each command, since an earlier step of the same run may have installed it.
export READBACK_PG_BIN ?= $(shell test -x .tools/postgres/bin/initdb && echo "$$(pwd -P)/.tools/postgres/bin")

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile

demo: postgres ## Play the demo, then keep serving (ARGS=--exit stops after the stories)
	$(BIN)/readback-gateway demo $(ARGS)

lint: venv ## Check style, formatting, types and layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# More workers than a small machine has cores, as the tests mostly wait on I/O.
test: postgres lint ## Lint, then run the main tests
	$(BIN)/pytest -n 4 $(addprefix --ignore=,$(PROGRAMS) tests/providers tests/operations tests/frameworks) $(ARGS)

test-programs: postgres ## Test whole programs: the commands, clients, MCP servers, and replicas under load
	$(BIN)/pytest -n 4 $(PROGRAMS) $(ARGS)

test-providers: postgres ## Test the built-in actions against third-party servers
	@scripts/tools.sh localstripe node emulate gitea radicale mcp-git mcp-memory
	$(BIN)/pytest tests/providers $(ARGS)

test-operations: postgres ## Test packaging, deployment, monitoring and the browser pages
	@scripts/tools.sh chromium pgbouncer prometheus compose
	$(BIN)/pytest tests/operations $(ARGS)

test-frameworks: postgres ## Test the clients' packages, and their adapters in the agent frameworks
	@scripts/tools.sh codegen typescript frameworks frameworks-mcp1
	$(BIN)/pytest -n 3 tests/frameworks $(ARGS)

simulate: venv ## Run the seeded simulation over 1,000,000 effects
	$(BIN)/python -m tests.simulation $(ARGS)

chaos: postgres ## Run the fault-injection test
	$(BIN)/python -m tests.chaos $(ARGS)

chaos-short: postgres ## Run a short fault-injection test
	$(BIN)/python -m tests.chaos --short

bench: postgres ## Run the benchmarks
	@scripts/venv.sh bench
	$(BIN)/python -m bench $(ARGS)

openapi: venv ## Regenerate openapi/openapi.json, and the clients' types from it
	$(BIN)/python -m app.interfaces.rest.spec openapi/openapi.json
	$(BIN)/python scripts/client_types.py

lock: ## Bring requirements/ in line with pyproject.toml (ARGS=--upgrade moves the pins)
	@scripts/lock.sh $(ARGS)

venv: ## Create or update .venv
	@scripts/venv.sh

postgres: venv ## Install Postgres if there is none
	@scripts/postgres.sh
