import os
import shutil

import pytest

from tests.support.clock import Clock
from tests.support.demo_on import dbt, fivetran_statements, install_demo, write_profile
from tests.support.fast_dbt import FastDbt
from tests.support.fivetran_api import KEY, SECRET, FivetranApi
from tests.support.llm_server import LlmServer
from tests.support.once import built_once
from tests.support.oracle import compare_with_full_derivation
from tests.support.postgres import find_binaries, running_server
from tests.support.shop import Shop

# Inherited by every process that a test starts.
os.environ["DO_NOT_TRACK"] = "1"
os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"

# A developer's own model, account or dbt settings must never be reached from a test.
for name in list(os.environ):
    is_dbt_setting = name.startswith("DBT_") and name != "DBT_SEND_ANONYMOUS_USAGE_STATS"
    if is_dbt_setting or name.startswith(
        (
            "LINEAGE_MODEL",
            "OPENAI_",
            "FIVETRAN_",
            "DATAHUB_",
            "NEO4J_",
            "OPENLINEAGE_",
            "MONTE_CARLO_",
            "AIRBYTE_",
            "AIRFLOW_",
            "CENSUS_",
            "HIGHTOUCH_",
            "METABASE_",
            "ANOMALO_",
            "ATLAN_",
            "DATABRICKS_",
            "OPENMETADATA_",
            "ALATION_",
            "COLLIBRA_",
            "SNOWFLAKE_TOKEN",
            "SNOWFLAKE_URL",
            "LOOKERSDK_",
            "TABLEAU_",
            "POWERBI_",
            "AZURE_",
            "SLACK_",
            "SMTP_",
            "JIRA_",
            "SERVICENOW_",
        )
    ):
        del os.environ[name]
for name in ("LINEAGE_EMBEDDING_MODEL", "PINECONE_API_KEY", "WEAVIATE_API_KEY"):
    os.environ.pop(name, None)

#: The longest files start first, so that no worker is left alone with one at the end. Neighbours
#: need different builds, since a worker waits idle for a build that another has begun.
LONGEST = [
    "tests/pipeline/test_random_edits.py",
    "tests/snowflake/test_apply.py",
    "tests/package/test_user_projects.py",
    "tests/pipeline/test_sync.py",
    "tests/demo/test_demo.py",
    "tests/package/test_models.py",
    "tests/package/test_dbt_versions.py",
    "tests/faults/test_kills.py",
    "tests/postgres/test_postgres.py",
    "tests/faults/test_publishers.py",
    "tests/faults/test_readers.py",
    "tests/web/test_browser.py",
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    begun = set()
    for item in (each for each in items if each.get_closest_marker("sampled")):
        if item.function in begun:
            item.add_marker(pytest.mark.slow)
        elif not item.get_closest_marker("slow"):
            begun.add(item.function)
    rank = {file: number for number, file in enumerate(LONGEST)}
    items.sort(key=lambda item: rank.get(item.nodeid.partition("::")[0], len(rank)))


@pytest.fixture(scope="session", autouse=True)
def fast_dbt(tmp_path_factory):
    fast = FastDbt(tmp_path_factory.mktemp("dbt"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fivetran_lineage.dbt.runner.subprocess", fast)
        patch.setattr("tests.support.dbt_project.subprocess", fast)
        yield
    fast.stop()


@pytest.fixture(scope="session")
def built_shop(tmp_path_factory):
    return Shop.at(built_once(tmp_path_factory, "shop", lambda folder: Shop(folder).dbt("build")))


@pytest.fixture
def shop(built_shop, tmp_path):
    """A project after its first `dbt build`."""
    return built_shop.copy_to(tmp_path / "shop")


@pytest.fixture(scope="session")
def drafted_shop(built_shop, tmp_path_factory):
    def build(folder):
        built_shop.copy_to(folder).lineage("run")

    return Shop.at(built_once(tmp_path_factory, "drafted", build))


@pytest.fixture
def drafted(drafted_shop, tmp_path):
    """A project after its first `lineage run`, without an LLM."""
    return drafted_shop.copy_to(tmp_path / "drafted")


@pytest.fixture(scope="session")
def postgres():
    binaries = find_binaries()
    if not binaries and not os.environ.get("CI"):
        pytest.skip("Postgres is not installed")
    with running_server(binaries) as running:
        yield running


@pytest.fixture(scope="session")
def demo_on_postgres(postgres, tmp_path_factory):
    """The demo's folder. The database `built` is as its first `dbt build` leaves it."""

    def build(folder):
        postgres.copy_database("template0", "demo")
        postgres.run(*fivetran_statements())
        install_demo(folder, postgres.output())
        dbt(folder, "build")
        postgres.client("pg_dump", "-Fc", "-f", folder / "demo.dump", "demo")

    # Each test process has a server of its own, and only one of them runs dbt.
    built = built_once(tmp_path_factory, "on postgres", build)
    folder = shutil.copytree(built, tmp_path_factory.mktemp("postgres") / "demo", symlinks=True)
    write_profile(folder, postgres.output())
    postgres.copy_database("template0", "built")
    postgres.client("pg_restore", "-d", "built", folder / "demo.dump")
    return folder


@pytest.fixture(autouse=True)
def oracle(monkeypatch):
    if os.environ.get("LINEAGE_TEST_ORACLE"):
        compare_with_full_derivation(monkeypatch)


@pytest.fixture
def llm(monkeypatch):
    server = LlmServer()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-key")
    monkeypatch.setenv("LINEAGE_MODEL", "scripted")
    yield server
    server.stop()


@pytest.fixture
def api(monkeypatch):
    server = FivetranApi()
    monkeypatch.setenv("FIVETRAN_API_URL", server.url)
    monkeypatch.setenv("FIVETRAN_API_KEY", KEY)
    monkeypatch.setenv("FIVETRAN_API_SECRET", SECRET)
    yield server
    server.stop()


@pytest.fixture
def clock(monkeypatch):
    """Time as the HTTP client sees it, which passes only by sleeping."""
    fake = Clock()
    monkeypatch.setattr("fivetran_lineage.io.http.time", fake)
    return fake
