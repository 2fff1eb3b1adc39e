PYTHON ?= python3
BIN := .venv/bin
DEMO_DIR ?= lineage-demo
WAREHOUSES ?= duckdb postgres snowflake redshift bigquery databricks
PYTEST := -q -n 2 --dist loadfile --no-loadscope-reorder

# Each makes or fills the environment of the target at hand. `make UV=uv` is several times as fast.
ifdef UV
VENV = $(UV) venv --quiet --clear --python $(PYTHON) $(@D)
INSTALL = $(UV) pip install --quiet --python $(@D)
else
VENV = $(PYTHON) -m venv --clear $(@D)
INSTALL = $(@D)/bin/pip install --quiet --disable-pip-version-check
endif

export DO_NOT_TRACK := 1
# Without bytecode, every process that a test starts would compile the sidecar again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-rest lint pytest stand-ins environments
.PHONY: test-slow test-sqlglot test-vendors test-warehouses

demo: .venv/installed
	$(BIN)/lineage demo $(DEMO_DIR)

test: pytest stand-ins lint

# All that `make test` leaves out.
test-rest: test-slow test-warehouses test-vendors test-sqlglot

ENVIRONMENTS := .venv/installed .venv-fakesnow/installed .venv-dbt-2/installed
STAND_INS := .venv-warehouses/installed .venv-bigquery/installed .venv-databricks/installed

environments: $(ENVIRONMENTS)

pytest: $(ENVIRONMENTS)
	$(BIN)/pytest $(PYTEST) -m "not slow"

# One whole scenario on each warehouse whose adapter .venv lacks.
stand-ins: $(STAND_INS)
	LINEAGE_TEST_WAREHOUSES="databricks bigquery redshift" \
		.venv-warehouses/bin/pytest -q tests/warehouses/test_job.py

lint: .venv/installed node_modules/installed
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: $(ENVIRONMENTS) .venv-dbt-1.12/installed
	$(BIN)/pytest $(PYTEST) -m slow

# The contract suite and the demo on each stand-in, or the suite on the account in LINEAGE_TEST_TARGET.
test-warehouses: $(STAND_INS) .venv-fakesnow/installed
	LINEAGE_TEST_WAREHOUSES="$(WAREHOUSES)" .venv-warehouses/bin/pytest -q tests/warehouses \
		--ignore tests/warehouses/test_job.py

# What we publish and read, judged by each vendor's own SDK. The first run takes minutes.
test-vendors: .venv/installed
	LINEAGE_TEST_VENDORS=1 $(BIN)/pytest -q tests/publishers tests/readers

# tests/sql on the oldest and the newest sqlglot that pyproject.toml allows.
SQLGLOT_newest := $(shell sed -n 's/^ *"sqlglot\(>=.*\)",$$/\1/p' pyproject.toml)
SQLGLOT_oldest := $(shell echo '$(SQLGLOT_newest)' | sed 's/>=\([^,]*\).*/==\1/')

test-sqlglot: .venv-sqlglot-oldest/installed .venv-sqlglot-newest/installed
	set -e; for each in $(^D); do PYTHONPATH=enrich $$each/bin/pytest -q --noconftest tests/sql; done

node_modules/installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund --no-update-notifier --ignore-scripts
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(VENV)
	$(INSTALL) -c constraints.txt -e '.[dev,postgres,snowflake,web]'
	touch $@

# Apart from .venv, since dbt-databricks holds back libraries that the sidecar need not.
.venv-warehouses/installed: pyproject.toml constraints.txt
	$(VENV)
	$(INSTALL) -c constraints.txt pytest trustme \
		-e '.[bigquery,databricks,postgres,redshift,snowflake]'
	touch $@

.venv-bigquery/installed: tests/warehouses/stand_ins/bigquery-requirements.txt
	$(VENV)
	$(INSTALL) -r $<
	touch $@

.venv-databricks/installed: tests/warehouses/stand_ins/databricks-requirements.txt
	$(VENV)
	$(INSTALL) -r $<
	touch $@

.venv-fakesnow/installed: tests/snowflake/emulator-requirements.txt
	$(VENV)
	$(INSTALL) -r $<
	touch $@

.venv-dbt-1.12/installed: tests/package/dbt-1.12-requirements.txt
	$(VENV)
	$(INSTALL) -r $<
	$(INSTALL) --no-deps 'dbt-core>=1.12,<1.13' dbt-duckdb
	touch $@

# dbt v2 downloads its DuckDB driver on first use, unless it finds the library.
.venv-dbt-2/installed:
	$(VENV)
	$(INSTALL) dbt==2.0.0rc196
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(CURDIR)/.venv-dbt-2/duckdb" -c conda-forge libduckdb=1.5.1; \
	fi
	touch $@

.venv-sqlglot-%/installed: pyproject.toml
	$(VENV)
	$(INSTALL) 'sqlglot$(SQLGLOT_$*)' 'sqlglotc$(SQLGLOT_$*)' pytest hypothesis duckdb pyyaml click rich
	touch $@
