"""Without an extra, its feature says what to install, and the rest works."""

import shlex
import socket
import subprocess
import sys
import tomllib
import zipfile

import pytest
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.extras import needing_extra
from packaging.requirements import Requirement

from tests.support.dbt_project import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
MODULES = ["authlib", "fastapi", "joserfc", "starlette", "uvicorn", "mcp", "neo4j"]
MODULES += ["pinecone", "weaviate", "psycopg2", "snowflake", "pygls", "lsprotocol", "pbixray"]
WAREHOUSES = ("postgres", "snowflake", "redshift", "bigquery", "databricks")
MODULES += [f"dbt.adapters.{name}" for name in WAREHOUSES]
BARE = f"""
import sys
sys.modules.update(dict.fromkeys({MODULES}))
from fivetran_lineage.cli.main import main
main()"""


def bare_lineage(shop, *arguments):
    command = [sys.executable, "-c", BARE, *arguments]
    return subprocess.run(command, cwd=shop.root, capture_output=True, encoding="utf-8")


USES = {
    "web": ["serve", "--port", "0"],
    "lsp": ["lsp"],
    "mcp": ["mcp"],
    "powerbi": ["ingest", "powerbi", "shop.pbix", "--dry-run"],
    "neo4j": ["publish", "neo4j"],
    **{name: ["sync"] for name in WAREHOUSES},
    "pinecone": ["describe"],
    "weaviate": ["describe"],
}


@pytest.fixture
def address():
    """A port that is ours, and that nothing answers on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize("extra", sorted(PROJECT["optional-dependencies"].keys() - {"dev"}))
def test_a_missing_extra_gives_the_line_that_installs_it(extra, drafted, address, llm, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", f"bolt://{address}")
    monkeypatch.setenv("NEO4J_PASSWORD", "unused")
    if extra in WAREHOUSES:
        outputs = {"dev": {"type": extra}}
        drafted.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    if extra in ("pinecone", "weaviate"):
        monkeypatch.setenv("LINEAGE_EMBEDDING_MODEL", "scripted")
        index = {"type": extra, "url": f"http://{address}"}
        drafted.write("terms.yml", {"terms": [{"name": "Churn", "definition": "Leaving."}]})
        drafted.write("lineage.yml", {"glossary": {"files": "terms.yml", "index": index}})
    if extra == "powerbi":
        with zipfile.ZipFile(drafted.root / "shop.pbix", "w") as archive:
            archive.writestr("DataModel", "")
    finished = bare_lineage(drafted, *USES[extra])
    assert finished.returncode == 2 and f"`{extra}` extra" in finished.stderr, finished.stderr
    packages = shlex.split(finished.stderr.partition("pip install")[2])
    wanted = PROJECT["optional-dependencies"][extra]
    assert set(map(Requirement, packages)) == set(map(Requirement, wanted))


@pytest.mark.parametrize("command", ["run", "site"])
def test_the_job_and_the_offline_portal_need_no_extra(command, drafted):
    finished = bare_lineage(drafted, command)
    assert finished.returncode == 0, finished.stderr


def test_a_module_that_no_extra_has_is_named():
    with pytest.raises(InputError, match="no Python module gspread"), needing_extra("duckdb"):
        raise ModuleNotFoundError(name="gspread")
