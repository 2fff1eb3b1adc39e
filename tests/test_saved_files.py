"""Files as editors, browsers and spreadsheets leave them are read right, or refused."""

import io
import json

import pytest
from fivetran_lineage.glossary.term_files import read_terms
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.llm.prompts import read_prompts
from fivetran_lineage.policies.gaps import read_accepted
from fivetran_lineage.settings.file import read_settings

from tests.support.cli import lineage
from tests.support.ingest import ingest

COPY = {("d.s.u.a", "d.s.t.a", "identity")}
EDGE = """edges:
  - from: d.s.u.a
    to: d.s.t.a
    role: identity
    author: Finance
    reason: Pasted
"""
LOG = """query_id,query_text,database_name,schema_name,session_id,start_time
2,insert into t (a) select a from w,D,S,{session},{time}
{between}
1,create temporary table w as select a from u,D,S,{session},2026-12-13 10:00:01
"""


def saved(path, text):
    path.write_bytes(text.encode())
    return path


def read_log(folder, session="123456789012", time="2026-12-13 10:00:09", between=""):
    text = LOG.format(session=session, time=time, between=between)
    return ingest("query-log", saved(folder / "log.csv", text))


@pytest.mark.parametrize("between", ["", "   ", ",,,,,"])
def test_a_blank_line_in_a_log(tmp_path, between):
    read = read_log(tmp_path, between=between)
    assert (read.edges, read.faults) == (COPY, [])


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("time", "12/13/2026 10:00"),
        ("time", "13.12.2026 10:00:09"),
        ("time", "00:09.0"),
        ("time", "46369.41677"),
        ("session", "1.23457E+11"),
    ],
)
def test_a_log_that_a_spreadsheet_rewrote_is_refused(tmp_path, field, value):
    with pytest.raises(InputError, match=r"log\.csv has .* spreadsheet") as refusal:
        read_log(tmp_path, **{field: value})
    assert value in str(refusal.value)


def test_a_log_with_no_rows_or_no_texts_says_so(tmp_path):
    header = "query_id,query_text\n"
    with pytest.raises(InputError, match="a header and no rows"):
        ingest("query-log", saved(tmp_path / "log.csv", header))
    read = ingest("query-log", saved(tmp_path / "log.csv", f"{header}1,\n2,\n"))
    assert "no query in the export has its text" in read.gaps["query-log://queries"]


def test_the_id_of_a_databricks_job_as_pandas_and_a_spreadsheet_save_it(tmp_path):
    def read(id):
        text = f"entity_type,entity_id,source_table_full_name\nJOB,{id},c.s.t\n"
        return ingest("databricks", saved(tmp_path / "lineage.csv", text))

    assert read("901234567890123.0").dependencies == {("c.s.t", "databricks://job/901234567890123")}
    with pytest.raises(InputError, match=r"9\.01235E\+14, which has lost digits"):
        read("9.01235E+14")


def test_a_script_in_a_code_page_is_refused_for_its_encoding(tmp_path):
    (tmp_path / "a.sql").write_bytes("select 1;\nselect größe from t".encode("cp1252"))
    with pytest.raises(InputError, match="line 2: its encoding"):
        ingest("sql", tmp_path / "a.sql")


def test_a_prompt_from_windows_keeps_its_version(tmp_path):
    def read(end):
        saved(tmp_path / "describe.md", f"<!-- version: 3 -->{end}Be brief.{end}")
        return read_prompts(tmp_path)["describe"]

    assert read("\r\n") == read("\n")
    assert read("\r\n").text == "Be brief.\n"


def test_a_logged_object_with_no_name_is_refused(tmp_path):
    rows = [{"query_id": "1", "objects_modified": [{"objectName": "."}]}]
    with pytest.raises(InputError, match="has no name"):
        ingest("query-log", saved(tmp_path / "log.json", json.dumps(rows)))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_comment_in_a_script_ends_with_its_line(tmp_path, end):
    sql = f"-- Nightly{end}insert into d.s.t (a) select a from d.s.u;{end}"
    assert ingest("sql", saved(tmp_path / "a.sql", sql)).edges == COPY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_sql_is_read_as_a_file_is(monkeypatch, encoding):
    piped = io.BytesIO('select "größe" from t'.encode(encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped, "cp1252"))
    (statement,) = lineage("explain", "-", "--dialect=duckdb", "--format=json").json["statements"]
    assert [column["name"] for column in statement["columns"]] == ["größe"]


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("edges.yml", EDGE, lambda path: ingest("manual", path)),
        ("terms.yml", "terms:\n  - name: ARR\n", lambda path: read_terms([path], [])),
        ("lineage_gaps.yml", "gaps: [a]\n", lambda path: read_accepted(path.parent)),
    ],
)
def test_a_list_that_is_pasted_twice_does_not_lose_the_first(tmp_path, name, text, read):
    second = text.count("\n") + 1
    with pytest.raises(InputError, match=f"a second time at line {second}"):
        read(saved(tmp_path / name, text * 2))


def test_yaml_from_a_web_page_has_no_break_spaces(tmp_path):
    assert ingest("manual", saved(tmp_path / "a.yml", EDGE.replace(" ", "\xa0"))).edges == COPY
    saved(tmp_path / "lineage.yml", "llm:\n\xa0 concurrency:\xa08\n")
    assert read_settings(tmp_path).llm.concurrency == 8
