"""What docs/limits.md says happens past a limit. One that is slow to reach is lowered first.

Other limits of SQL, of HTTP and of access to the portal are tested beside those parts.
"""

import csv
import json
from importlib import import_module

import pytest
from fivetran_lineage.integrations.catalogs.shared.catalog import Stop, finished
from fivetran_lineage.integrations.readers.powerbi import api as scanner
from fivetran_lineage.io import polling as polling
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import HttpError
from fivetran_lineage.io.sheets import read_sheet, write_sheet
from fivetran_lineage.settings.file import read_settings
from fivetran_lineage.sql import limits

from tests.publishers.test_sender import Shelf, publish
from tests.readers import test_informatica as informatica
from tests.readers import test_powerbi as powerbi
from tests.readers import test_query_log as query_log
from tests.readers import test_tableau as tableau
from tests.readers.fivetran import test_crawl as crawl
from tests.sql.support import one
from tests.support.alation import AlationServer
from tests.support.clock import Clock
from tests.support.exports import BoardExport
from tests.support.fivetran_api import error
from tests.support.ingest import ingest
from tests.support.portal import app_of, client_of
from tests.support.server import JsonServer, serving
from tests.support.shop import PEOPLE

KEY = f"{PEOPLE}.key"
log, records, sessions = (
    import_module(f"fivetran_lineage.integrations.readers.{name}")
    for name in ("query_log.log", "ingest.records", "query_log.sessions")
)


def says(read, words):
    return any(words in reason for _, reason in read.graph.gaps)


def test_the_steps_of_a_statement(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS", 1_000)
    assert not one("select a from t").gaps
    assert "more than 1,000 steps" in one(" union all ".join(["select a from t"] * 1_001)).gaps[0]


def test_the_columns_of_a_pivot():
    values = ", ".join(map(str, range(142)))  # 142 squared is 20,164.
    sql = f"pivot t on a in ({values}), b in ({values}) using count(*)"
    assert "over 20,000 columns" in one(sql, dialect="duckdb").gaps[0]


@pytest.mark.parametrize("depth", [100, 101])
def test_the_nesting_of_a_formula(tmp_path, depth):
    text = f"{'ABS(' * depth}[a]{')' * depth}"
    model = powerbi.model(columns="a", measures=[{"name": "m", "expression": text}])
    field = f"<column name='[x]'><calculation formula='{text}'/></column>"
    book = tableau.book(tmp_path, tableau.datasource(rest=field))
    for read in (powerbi.read_model(tmp_path, model), ingest("tableau", book)):
        assert says(read, "nested too deeply") == (depth > 100)
    ports = [("a", "INPUT"), ("o", "OUTPUT", text.replace("[a]", "a"))]
    mapping = informatica.step("e", "Expression", ports) + informatica.wires("src.a>e.a e.o>t.o")
    assert bool(informatica.read(tmp_path, mapping).gaps) == (depth > 100)


@pytest.mark.parametrize("depth", [8, 9])
def test_the_nesting_of_mapplets(tmp_path, depth):
    def use(level):
        return f'<INSTANCE NAME="u" TRANSFORMATION_NAME="p{level}" TRANSFORMATION_TYPE="Mapplet"/>'

    ends = informatica.step("in", "Input Transformation", [("x", "OUTPUT")])
    ends += informatica.step("out", "Output Transformation", [("y", "INPUT")])
    through = informatica.wires("in.x>u.x u.y>out.y")
    bodies = [*(use(n) + through for n in range(1, depth)), informatica.wires("in.x>out.y")]
    mapplets = "".join(f'<MAPPLET NAME="p{n}">{ends}{b}</MAPPLET>' for n, b in enumerate(bodies))
    read = informatica.read(tmp_path, use(0) + informatica.wires("src.a>u.x u.y>t.y"), mapplets)
    assert bool(read.gaps) == (depth > 8)


def logged(folder, statements):
    rows = [query_log.row(1, text, QUERY_ID=f"q{n}") for n, text in enumerate(statements)]
    return query_log.read(folder, rows)


@pytest.mark.parametrize("writes", [3, 4])
def test_the_writes_to_a_temporary_table(tmp_path, monkeypatch, writes):
    monkeypatch.setattr(sessions, "_MAX_STEPS", 3)
    inserts = [f"insert into w select a from u{n}" for n in range(1, writes)]
    read = logged(tmp_path, ["create temp table w as select a from u", *inserts])
    assert says(read, "too many writes") == (writes > 3)


@pytest.mark.parametrize("count", [3, 4])
def test_the_statements_of_open_sessions(tmp_path, monkeypatch, count):
    monkeypatch.setattr(log, "_MAX_OPEN_EVENTS", 3)
    read = logged(tmp_path, [f"create temp table w{n} as select a from u" for n in range(count)])
    assert says(read, "too many statements") == (count > 3)


@pytest.mark.parametrize("form", ['[{{"query_text": "{}"}}]', "query_id,query_text\n1,{}\n"])
def test_a_row_of_a_query_log(tmp_path, monkeypatch, request, form):
    before = csv.field_size_limit()
    request.addfinalizer(lambda: csv.field_size_limit(before))
    monkeypatch.setattr(records, "_MAX_ROW", 2**20)
    (tmp_path / "log.csv").write_text(form.format("x" * 2**21))
    with pytest.raises(InputError, match="a row of over 1 MB"):
        ingest("query-log", tmp_path / "log.csv")


def test_the_lines_above_the_header_of_a_query_log(tmp_path):
    path, table = tmp_path / "log.csv", "query_text\ninsert into d.s.t (a) select a from d.s.u\n"
    path.write_text("Title\n" * 9 + table)
    assert ingest("query-log", path).edges == query_log.COPY
    path.write_text("Title\n" * 10 + table)
    with pytest.raises(InputError, match=r"log\.csv"):
        ingest("query-log", path)


def test_a_cell_of_a_workbook(tmp_path):
    write_sheet(tmp_path / "a.xlsx", ["id"], [["x" * 32_767]])
    with pytest.raises(InputError, match="too long for Excel"):
        write_sheet(tmp_path / "a.xlsx", ["id"], [["x" * 32_768]])
    assert read_sheet(tmp_path / "a.xlsx", ["id"]) == [(2, {"id": "x" * 32_767})]


def test_typed_text_and_requests_to_the_portal(drafted):
    client, id = client_of(app_of(drafted.root)), drafted.text(KEY)["description_id"]
    decision = {"description_id": id, "decision": "approve"}

    def get(path, **parameters):
        return client.get(f"/api/{path}", params=parameters)

    def post(path, **body):
        return client.post(f"/api/{path}", json=body)

    def ask(turns, length):
        return post(
            "ask", question="a", earlier=[{"question": "a", "answer": "a" * length}] * turns
        )

    for limit, send in [
        (10_000, lambda n: post("decisions", decisions=[decision | {"text": "x" * n}])),
        (2_000, lambda n: post("remarks", action="note", to_id=KEY, reason="x" * n)),
        (2_000, lambda n: post("ask", question="x" * n)),
        (200, lambda n: get("search", q="x" * n)),
        (10_000, lambda n: get("trace", id=KEY, limit=n)),
        (6, lambda n: ask(n, 1)),
        (20_000, lambda n: ask(1, n)),
    ]:
        refused = send(limit + 1)
        assert refused.status_code == 400 and str(limit) in refused.text.replace(",", "")
        assert send(limit).status_code == 200
    assert "at most 500" in post("decisions", decisions=[decision] * 501).text
    assert "at most 1000" in get("trace", id="x" * 1_001).text
    assert drafted.text(KEY)["text"] == "x" * 10_000


def test_the_note_on_a_decision(drafted):
    reject = ("review", "reject", drafted.text(KEY)["description_id"], "--note")
    assert "over 10,000" in drafted.lineage(*reject, "x" * 10_001, code=2).err
    drafted.lineage(*reject, "x" * 10_000)
    assert drafted.text(KEY)["note"] == "x" * 10_000


def test_a_catalog_that_keeps_failing(drafted):
    shelf = Shelf(24)
    shelf.faults = dict.fromkeys(list(shelf.wanted)[:20], HttpError("down", 500))
    assert "5 requests in a row" in str(publish(drafted, shelf)) and not shelf.held
    shelf.faults = dict.fromkeys(list(shelf.wanted)[:16], HttpError("down", 500))
    publish(drafted, shelf)
    assert list(shelf.held) == list(shelf.wanted)[16:]


@pytest.mark.parametrize("count", [4, 5])
def test_connections_that_keep_failing(api, clock, count):
    crawl.connect(api, [f"c{n}" for n in range(count)])
    api.fault = lambda path: path.endswith("/schemas") and error(500, "Error")
    found = crawl.read()
    assert (len(found.skipped), bool(found.error)) == (count, count == 5)


def test_alations_jobs_that_keep_failing(drafted, monkeypatch):
    monkeypatch.setattr(
        "fivetran_lineage.integrations.catalogs.alation.catalog._FAILED_JOBS_IN_A_ROW", 2
    )
    with serving(AlationServer(), monkeypatch) as server:
        server.refused = "{"
        errors = BoardExport(drafted, "alation", {"data_source": 7}).publish().errors
    assert "failed 2 jobs in a row" in errors[0]


def test_a_catalogs_job_that_never_ends(monkeypatch):
    monkeypatch.setattr(polling, "time", clock := Clock())
    with pytest.raises(Stop, match="not finished in an hour"):
        finished("Alation", dict, lambda job: True)
    assert 3_600 < clock.monotonic() < 3_660


class EndlessScan(JsonServer):
    def answer(self, request):
        scan = {"id": "a", "status": "Running"}
        return 200, [scan] if "modified" in request.path else scan, {}


def test_a_scan_that_never_ends(monkeypatch, request):
    request.addfinalizer((server := EndlessScan()).stop)
    monkeypatch.setenv("POWERBI_API_URL", server.url)
    monkeypatch.setenv("POWERBI_ACCESS_TOKEN", "token")
    monkeypatch.setattr(polling, "time", clock := Clock())
    pauses, sleep = [], clock.sleep
    clock.sleep = lambda seconds: (pauses.append(seconds), sleep(seconds))
    faults = []
    assert scanner.scan(faults) == [] and "did not end" in faults[0]
    assert len(pauses) <= 60 and sum(pauses) // 60 == 22


@pytest.mark.parametrize(
    ("section", "key", "most"),
    [
        ("llm", "concurrency", 64),
        ("llm", "batch_size", 200),
        ("llm", "retries", 10),
        ("pii", "sample_rows", 100),
        ("fivetran", "column_requests_per_minute", 80),
        ("portal", "session_hours", 720),
    ],
)
def test_a_setting(tmp_path, section, key, most):
    (tmp_path / "lineage.yml").write_text(json.dumps({section: {key: most}}))
    assert getattr(getattr(read_settings(tmp_path), section), key) == most
    (tmp_path / "lineage.yml").write_text(json.dumps({section: {key: most + 1}}))
    with pytest.raises(InputError, match=f"{key}.*{most}"):
        read_settings(tmp_path)
