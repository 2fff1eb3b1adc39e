"""A store that another release has made is refused, and the warehouse stays as it was."""

import pytest
from fivetran_lineage.analysis.questions.conversation import Conversation
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.versions import FORMAT
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.cli import command_tree
from tests.support.shop import STORE, stored

NEWER = f"insert into {STORE}.formats values ({FORMAT + 1})"
REFUSAL = f"The store has format {FORMAT + 1}"
#: The arguments that each command needs. It is tried with each of its lists.
ARGUMENTS = {
    "apply": [[], ["--yaml"], ["--dry-run"]],
    "ask": [["What feeds revenue?"]],
    "check": [[], ["--no-sync"], ["--accept-gaps"]],
    "describe": [[], ["--dry-run"]],
    "impact": [["revenue.total"]],
    "ingest": [["manual", "edges.yml"], ["manual", "--forget", "edges.yml"]],
    "publish": [["slack"], ["openlineage"], ["datahub", "--dry-run"]],
    "report": [["gdpr"], ["gdpr", "--approve", "abc"]],
    "retire": [["other"]],
    "review attach": [["d1", "people.email"]],
    "review discard": [["--all"]],
    "review approve": [["--all"]],
    "review edit": [["d1", "--text", "New."]],
    "review export": [["queue.csv"]],
    "review import": [["queue.csv"]],
    "review pii": [["people.email", "none"]],
    "review reject": [["--all"]],
    "review undo": [["d1"]],
    "serve": [["--port", "0"]],
    "trace": [["revenue.total"], ["revenue.total", "--as-of", "2026-03-01"]],
}
#: `demo` goes through `dbt build`, `review` is a group, and the others have tests of their own.
OTHERWISE = {"demo", "doctor", "download", "explain", "lsp", "mcp", "review"}


def whole_warehouse(shop):
    """Every definition, comment and row."""
    listed = (
        "select schema_name, table_name, sql, comment from duckdb_tables() union all "
        "select schema_name, view_name, sql, comment from duckdb_views() where not internal"
    )
    with shop.connect() as connection:
        relations = sorted(connection.execute(listed).fetchall(), key=str)
        tables = connection.execute(
            "select schema_name, table_name from duckdb_tables()"
        ).fetchall()
        rows = {
            t: connection.execute(f"from {'.'.join(t)} order by all").fetchall() for t in tables
        }
    return relations, rows, shop.comments()


@pytest.mark.slow
def test_every_command_refuses_a_newer_format(current, llm, monkeypatch):
    monkeypatch.chdir(current.root)
    current.execute(NEWER)
    before = whole_warehouse(current)
    for name in sorted(set(map(" ".join, command_tree())) - OTHERWISE):
        for arguments in ARGUMENTS.get(name, [[]]):
            assert REFUSAL in current.lineage(*name.split(), *arguments, code=2).err, name
    current.write("query.sql", "select a from t")
    assert REFUSAL in current.lineage("explain", "query.sql").err
    with pytest.raises(InputError, match=REFUSAL):
        Conversation(find_project(current.root, None, None)).tools()  # Each tool of `mcp` does.
    assert llm.requests == []
    assert REFUSAL in current.lineage("doctor", code=1).out
    assert whole_warehouse(current) == before


def test_both_hooks_refuse_a_newer_format(current):
    # What the hooks would otherwise change: a table to create, and a comment to write.
    current.execute(NEWER, f"drop table {STORE}.replies")
    current.execute(f"update {STORE}.wanted_comments set text = 'Means something else now.'")
    before = whole_warehouse(current)
    said = current.dbt("run", "--select", "int_fivetran_lineage__store+", "people", succeeds=False)
    assert "ERROR=2" in said and "PASS=0" in said and said.count(REFUSAL) >= 2
    assert whole_warehouse(current) == before


def test_a_store_that_is_upgraded_under_a_running_command_takes_no_write(current):
    with Workspace(find_project(current.root, None, None)) as workspace:
        store = workspace.store
        store.warehouse.query(NEWER)
        with pytest.raises(InputError, match=REFUSAL), store.writing():
            store.insert("graph_gaps", ["reason"], [("Too late.",)])
    assert (
        current.values(f"from {stored('graph_gaps', dead=True)} where reason = 'Too late.'") == []
    )


@pytest.mark.parametrize("step", [(0, 1, 0), (1, 0, 0), (0, 0, 1)], ids=["minor", "major", "patch"])
def test_the_command_takes_only_a_package_of_its_own_release(current, monkeypatch, step):
    ((built,),) = current.values(
        "select package_version from main_lineage.int_fivetran_lineage__store"
    )
    ours = ".".join(str(int(part) + up) for part, up in zip(built.split("."), step, strict=True))
    monkeypatch.setattr("fivetran_lineage.store.versions.__version__", ours)
    if step[-1]:
        current.lineage("audit")
        return
    before = whole_warehouse(current)
    said = current.lineage("run", code=2).err
    assert f"version {built}, and this command is {ours}" in said and "dbt deps" in said
    assert whole_warehouse(current) == before
