"""Names and descriptions come out of each output as the same text, and never as code."""

import asyncio
import csv
import io
import json
import re
import shlex
import subprocess
from contextlib import redirect_stdout

import duckdb
import openpyxl
import pytest
from fivetran_lineage.cli.main import lineage
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.portal import app_of, client_of
from tests.text.hostile import (
    CONNECTION,
    CONTROL,
    FORMULA,
    HTML,
    MARKDOWN,
    MODEL,
    NAMES,
    OWNER,
    PRINTABLE,
    REVIEWER,
    TABLE,
    TEXT,
)
from tests.text.reading import Page, cells, holds, rendered, strings

SOURCE_ID, MODEL_ID = f"warehouse.crm.{TABLE}", f"warehouse.main.{MODEL}"
COMMENTS = {
    name: TEXT
    for table in (TABLE, MODEL)
    for name in (table, *(f"{table}.{each}" for each in (*NAMES, "email")))
}
#: What the names would make, if they were taken for HTML or Markdown.
FOREIGN = {"img", "script", "a", "i", "b", "s", "em"}
STEERS_A_TERMINAL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def redirected(shop, *arguments):
    """What `> file` saves where the system's code page is not UTF-8."""
    out = io.TextIOWrapper(io.BytesIO(), "cp1252")
    with redirect_stdout(out):
        lineage([*arguments, "--project-dir", str(shop.root)], standalone_mode=False)
    out.flush()
    return out.buffer.getvalue()


def test_each_name_is_traced_from_the_source_system(built_hostile):
    rows = built_hostile.rows("lineage__end_to_end")
    found = {
        (row["connection_name"], row["source_column"], split_name(row["column_id"])[-1])
        for row in rows
        if row["column_id"].startswith(MODEL_ID) and "email" not in row["column_id"]
    }
    assert found == {(CONNECTION, name, name.lower()) for name in NAMES}
    assert built_hostile.rows("lineage__gaps") == []


def test_comments_and_tags_by_apply_and_by_its_printed_sql(hostile, tmp_path):
    by_hand = hostile.copy_to(tmp_path / "by_hand")
    with duckdb.connect(by_hand.warehouse) as connection:
        connection.execute(redirected(hostile, "apply", "--dry-run").decode())
    hostile.lineage("apply")
    assert by_hand.comments() == hostile.comments() == COMMENTS
    assert by_hand.rows("lineage__tags") == hostile.rows("lineage__tags")
    assert holds(hostile.rows("lineage__tags"), CONNECTION)


@pytest.mark.slow
def test_dbt_reads_the_yaml_back_and_the_post_hook_restores_the_comments(hostile):
    hostile.lineage("apply")
    schema = hostile.root / "models/schema.yml"
    before, diff = schema.read_bytes(), redirected(hostile, "apply", "--yaml", "--dry-run")
    hostile.lineage("apply", "--yaml")
    after = schema.read_bytes()
    schema.write_bytes(before)
    subprocess.run(["git", "apply"], input=diff, cwd=hostile.root, check=True)
    assert schema.read_bytes() == after
    hostile.dbt("run", "--select", "resource_type:model,package:shop")
    manifest = json.loads((hostile.root / "target/manifest.json").read_text())
    node = manifest["nodes"][f"model.shop.{MODEL}"]
    assert node["description"] == TEXT
    described = {name: column["description"] for name, column in node["columns"].items()}
    assert described == dict.fromkeys([*NAMES, "email"], TEXT)
    assert hostile.comments() == COMMENTS


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_review_sheet_holds_no_formula_and_comes_back_as_it_went(hostile, suffix):
    path, queue = hostile.root / f"queue.{suffix}", hostile.rows("lineage__review_queue")
    hostile.lineage("review", "export", path)
    if suffix == "csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(
                [header, *([*r[:-3], "approve", FORMULA, r[-1]] for r in rows)]
            )
    else:
        book = openpyxl.load_workbook(path)
        for row in list(book.active)[1:]:
            assert "f" not in {cell.data_type for cell in row}
            row[-3].value = "approve"
        book.save(path)
    hostile.lineage("review", "import", path, f"--reviewer={REVIEWER}")
    now = {row["description_id"]: row for row in hostile.rows("lineage__descriptions")}
    assert holds(queue, HTML)
    for row in queue:
        after = now[row["description_id"]]
        assert (after["status"], after["text"]) == ("approved", row["text"])


#: For a kind of report, its arguments and some of what it must show.
REPORTS = {
    "gdpr": ([], [HTML, OWNER]),
    "dsar": ([], [TABLE, OWNER]),
    "sox": ([MODEL_ID], PRINTABLE[1:]),
    "soc2": ([], [REVIEWER]),
}


@pytest.mark.parametrize("kind", REPORTS)
def test_reports(hostile, kind):
    subjects, expected = REPORTS[kind]

    def report(format, *more):
        return hostile.lineage("report", kind, *subjects, "--format", format, *more)

    approval = ["--approve", report("json").json["fingerprint"], f"--reviewer={REVIEWER}"]
    document, sheet = report("json", *approval).json, cells(report("csv").out)
    pages = [Page(report("html").out), rendered(report("markdown").out)]
    for page in pages:
        assert not FOREIGN & set(page.tags) - {"a"} and "onerror" not in page.attributes
    assert "a" not in pages[1].tags
    assert not [cell for cell in sheet if cell.startswith(tuple("=+-@"))]
    for text in (*expected, REVIEWER):
        assert holds(document, text) and holds(sheet, text)
        assert pages[0].shows(text) and pages[1].shows(text)


def test_an_impact_as_a_comment_and_the_sql_that_it_offers(hostile):
    column = f"{SOURCE_ID}.{MARKDOWN}"
    hostile.edit_compiled_sql(MODEL, "select *", f'select *, "{MARKDOWN}" as again')
    hostile.lineage("sync")
    markdown = redirected(hostile, "impact", column, "--change", "drop", "--format", "markdown")
    page = rendered(markdown.decode())
    assert not FOREIGN & set(page.tags)
    assert page.shows(column) and page.shows(OWNER)
    (sql,) = (text for text in page.texts if "create view" in text)
    hostile.execute(sql)
    made = hostile.values(f'describe crm."{TABLE}_compatible"')
    assert [row[0] for row in made] == [*NAMES, "email"]


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_shell_passes_the_selector_to_dbt_as_it_is(hostile, built_hostile, format):
    path = hostile.root / "target/manifest.json"
    manifest = json.loads(path.read_text())
    node = manifest["nodes"][f"model.shop.{MODEL}"]
    node["compiled_code"] += " where email > ''"
    node["raw_code"] += " where email > ''"
    path.write_text(json.dumps(manifest))
    out = hostile.lineage("impact", "--state", built_hostile.root / "target", "--format", format)
    command = re.search("dbt build .*", out.out)[0]
    assert list(shlex.shlex(command, posix=True, punctuation_chars=True))[-1] == MODEL


def test_the_site_holds_the_text_as_data(hostile):
    hostile.lineage("site", "--output", hostile.root / "site.html")
    page = Page((hostile.root / "site.html").read_text("utf-8"))
    assert page.tags.count("script") == 3 and "onerror" not in page.attributes
    (data,) = (json.loads(text) for text in page.texts if text.startswith('{"project"'))
    assert {*NAMES, TEXT, CONNECTION} <= set(strings(data))


def test_the_api_and_the_agents_tools(hostile):
    from fivetran_lineage.analysis.questions.mcp_server import mcp_server
    from fivetran_lineage.web.snapshot import read_snapshot

    client = client_of(app_of(hostile.root))
    ids = [row["column_id"] for row in hostile.rows("lineage__columns")]
    ids = [id for id in ids if id.startswith(MODEL_ID)]
    assert len(ids) == len(NAMES) + 1
    with Workspace(find_project(hostile.root)) as workspace:
        tools = read_snapshot("shop", workspace.records, with_queue=False).tools
        server = mcp_server(lambda: tools)
        for id in ids:
            answer = client.get("/api/trace", params={"id": id}).json()
            assert answer["id"] == id and holds(answer, TEXT)
            result = asyncio.run(server.call_tool("trace", {"id": id}))
            assert json.loads(result.content[0].text)["id"] == id


def test_a_prompt_holds_names_as_data_and_never_in_its_instructions(hostile, llm):
    rows = hostile.rows("lineage__descriptions")
    own = (r["description_id"] for r in rows if r["kind"] == "column" and not r["inherited_from"])
    hostile.lineage("review", "reject", *own)
    hostile.lineage("describe")
    facts = [request.facts for request in llm.requests]
    assert all(holds(facts, name) for name in NAMES)
    instructions = [request.body["messages"][0]["content"] for request in llm.requests]
    assert not any(holds(instructions, name) for name in (*NAMES, TABLE))


@pytest.mark.parametrize(
    "command",
    [
        ["edges"],
        ["review", "list"],
        ["trace", f"{MODEL_ID}.{CONTROL}"],
        ["impact", f"{SOURCE_ID}.{CONTROL}", "--change", "drop"],
        ["ask", f"where does {MODEL_ID}.email come from?"],
        ["apply", "--yaml", "--dry-run"],
    ],
    ids=lambda command: command[0],
)
def test_no_name_steers_a_terminal(hostile, command):
    result = hostile.lineage(*command)
    assert result.out and not STEERS_A_TERMINAL.search(result.out + result.err)


@pytest.mark.parametrize(
    "catalog",
    ["alation", "atlan", "collibra", "datahub", "neo4j", "openlineage", "openmetadata", "unity"],
)
def test_a_catalogs_plan(hostile, catalog):
    requests = hostile.lineage("publish", catalog, "--dry-run", "--format", "json").json["requests"]
    texts = strings(requests)
    texts += strings([json.loads(text) for text in texts if text.startswith(('{"', '[{"'))])
    if catalog in ("alation", "collibra"):  # These keep a description as HTML.
        (page,) = map(Page, {text for text in texts if "onerror" in text and "<p>" in text})
        assert set(page.tags) == {"p"} and "\n\n".join(page.texts) == TEXT
    else:
        assert TEXT in texts
    assert all(holds(texts, name) for name in PRINTABLE[1:])
    for request in requests:
        assert not re.search(r"[\s<>\"]", request["path"])


def test_no_name_is_within_cypher_and_neo4js_files_hold_each(hostile):
    plan = hostile.lineage("publish", "neo4j", "--dry-run", "--format", "json").json
    statements = [text for text in strings(plan) if "MERGE" in text]
    assert statements and not any(holds(statements, name) for name in (*NAMES, TABLE, MODEL))
    hostile.write("lineage.yml", {"publish": {"neo4j": {"folder": str(hostile.root / "out")}}})
    hostile.lineage("publish", "neo4j")
    files = (hostile.root / "out").glob("*.csv")
    assert {*NAMES, TEXT} <= {cell for file in files for cell in cells(file.read_bytes().decode())}


@pytest.mark.parametrize(
    ("name", "routes"),
    [
        ("slack", {"default": "#data"}),
        ("email", {"default": "a@example.com", "from": "b@example.com"}),
        ("jira", {"default": "DATA"}),
        ("servicenow", {"default": "Data"}),
    ],
)
def test_a_message_is_plain_text_with_a_subject_of_one_line(hostile, name, routes):
    policies = {"no_clear_pii": {"exposures": ["board"]}}
    hostile.write("lineage.yml", {"policies": policies, "notifications": {name: routes}})
    plan = hostile.lineage("publish", name, "--dry-run", "--format", "json").json
    bodies = [request["body"] for request in plan["requests"]]
    assert holds(bodies, CONNECTION) and holds(bodies, TABLE)
    assert not any(map(STEERS_A_TERMINAL.search, strings(bodies)))
    subjects = [text for text in strings(bodies) if text.startswith("Lineage: ")]
    assert len(subjects) == len(bodies) and not holds(subjects, "\n")
    if name == "slack":  # Only the subject is outside a block that Slack leaves unparsed.
        assert not holds(subjects, "<") and "mrkdwn" not in strings([b["blocks"] for b in bodies])
