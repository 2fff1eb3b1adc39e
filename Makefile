PYTHON ?= python3
BIN := .venv/bin
INSTALL := install --quiet --disable-pip-version-check $(PIP_FLAGS)
DEMO_DIR ?= lineage-demo
WAREHOUSES ?= duckdb postgres snowflake redshift bigquery databricks

export DO_NOT_TRACK := 1
# Without bytecode, every process that a test starts would compile the sidecar again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: environments demo test pytest lint test-slow test-sqlglot test-vendors test-warehouses

demo: .venv/installed
	$(BIN)/lineage demo $(DEMO_DIR)

test: lint pytest

pytest: environments
	$(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder -m "not slow"

test-slow: environments .venv-dbt-1.12/installed
	$(BIN)/pytest -q -n 2 --dist loadfile -m slow

lint: .venv/installed node_modules/installed
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# What we publish and read, judged by each vendor's own SDK. The first run takes minutes.
test-vendors: .venv/installed
	LINEAGE_TEST_VENDORS=1 $(BIN)/pytest -q tests/publishers tests/readers

# The contract suite and the demo on each stand-in, or the suite on the account in LINEAGE_TEST_TARGET.
test-warehouses: .venv-warehouses/installed .venv-bigquery/installed .venv-databricks/installed .venv-fakesnow/installed
	LINEAGE_TEST_WAREHOUSES="$(WAREHOUSES)" .venv-warehouses/bin/pytest -q tests/warehouses

# tests/sql on the oldest and the newest sqlglot that pyproject.toml allows.
test-sqlglot:
	set -e; range=$$(sed -n 's/^ *"sqlglot\(>=.*\)",$$/\1/p' pyproject.toml); \
	oldest=$$(echo "$$range" | sed 's/>=\([^,]*\).*/==\1/'); \
	folder=$$(mktemp -d); trap 'rm -rf "$$folder"' EXIT; \
	for version in "$$oldest" "$$range"; do \
		$(PYTHON) -m venv --clear "$$folder"; \
		"$$folder/bin/pip" $(INSTALL) "sqlglot$$version" "sqlglotc$$version" \
			pytest hypothesis duckdb pyyaml click rich; \
		"$$folder/bin/pip" freeze | grep sqlglot; \
		PYTHONPATH=enrich "$$folder/bin/pytest" -q --noconftest tests/sql; \
	done

environments: .venv/installed .venv-fakesnow/installed .venv-dbt-2/installed

node_modules/installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund --no-update-notifier --ignore-scripts
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip $(INSTALL) -c constraints.txt -e '.[dev,postgres,snowflake,web]'
	touch $@

# Apart from .venv, since dbt-databricks holds back libraries that the sidecar need not.
.venv-warehouses/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-warehouses
	.venv-warehouses/bin/pip $(INSTALL) -c constraints.txt pytest trustme \
		-e '.[bigquery,databricks,postgres,redshift,snowflake]'
	touch $@

.venv-bigquery/installed: tests/warehouses/stand_ins/bigquery-requirements.txt
	$(PYTHON) -m venv --clear .venv-bigquery
	.venv-bigquery/bin/pip $(INSTALL) -r $<
	touch $@

.venv-databricks/installed: tests/warehouses/stand_ins/databricks-requirements.txt
	$(PYTHON) -m venv --clear .venv-databricks
	.venv-databricks/bin/pip $(INSTALL) -r $<
	touch $@

.venv-fakesnow/installed: tests/snowflake/emulator-requirements.txt
	$(PYTHON) -m venv --clear .venv-fakesnow
	.venv-fakesnow/bin/pip $(INSTALL) -r $<
	touch $@

.venv-dbt-1.12/installed: tests/package/dbt-1.12-requirements.txt
	$(PYTHON) -m venv --clear .venv-dbt-1.12
	.venv-dbt-1.12/bin/pip $(INSTALL) -r $<
	.venv-dbt-1.12/bin/pip $(INSTALL) --no-deps 'dbt-core>=1.12,<1.13' dbt-duckdb
	touch $@

# dbt v2 downloads its DuckDB driver on first use, unless it finds the library.
.venv-dbt-2/installed:
	$(PYTHON) -m venv --clear .venv-dbt-2
	.venv-dbt-2/bin/pip $(INSTALL) dbt==2.0.0rc196
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(CURDIR)/.venv-dbt-2/duckdb" -c conda-forge libduckdb=1.5.1; \
	fi
	touch $@
