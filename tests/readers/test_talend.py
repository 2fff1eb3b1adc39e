import json
from xml.sax.saxutils import quoteattr

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest


def node(kind, columns, inner="", **settings):
    xml = f'<node componentName="{kind}">{inner}<metadata connector="FLOW" name="out">'
    xml += "".join(f'<column name="{name}"/>' for name in columns.split()) + "</metadata>"
    for name, value in settings.items():
        xml += f'<elementParameter name="{name}" value={quoteattr(value)}/>'
    return xml + "</node>"


def flow(name, source, target):
    return f'<connection label="{name}" metaname="out" source="{source}" target="{target}"/>'


def read(folder, middle, kind, query='"select id, mail from " + context.schema + ".people"'):
    (folder / "j_0.2.item").write_text("an older version")
    (folder / "j_0.10.item").write_text(
        '<t:ProcessType xmlns="http://www.talend.org/mapper" '
        'xmlns:t="platform:/resource/org.talend.model/model/TalendFile.xsd">'
        '<context><contextParameter name="schema" value="crm"/></context>'
        + node("tOracleInput", "a b", QUERY=query, PASS='"hunter2"', PROPERTIES="context.p")
        + middle
        + node("tPostgresqlOutput", "x", TABLE='"t"', SCHEMA_DB='"s"', DBNAME='"d"')
        + flow("row1", "tOracleInput", kind)
        + flow("out", kind, "tPostgresqlOutput")
        + "</t:ProcessType>"
    )
    found = ingest("talend", folder)
    found.short = {" ".join(edge).replace("talend://j/", "") for edge in found.edges}
    return found


def tmap(expression):
    data = (
        '<nodeData><outputTables name="out" activateExpressionFilter="true" '
        'expressionFilter="row1.a != null">'
        f'<mapperTableEntries name="x" expression={quoteattr(expression)}/>'
        "</outputTables></nodeData>"
    )
    return node("tMap", "x", data)


def test_a_query_through_a_map_into_a_table(tmp_path):
    found = read(tmp_path, tmap('row1.a > 0 ? row1.b.trim() : "row1.c" /* row1.d */'), "tMap")
    assert found.short == {
        "crm.people.id tOracleInput.row1/a identity",
        "crm.people.mail tOracleInput.row1/b identity",
        "tOracleInput.row1/a tMap.out/x conditional",
        "tOracleInput.row1/b tMap.out/x transformation",
        "tOracleInput.row1/a tMap.out filter",
        "tMap.out/x d.s.t.x identity",
    }
    assert (found.gaps, found.faults) == ({}, [])


def test_a_hash_masks_and_no_secret_is_kept(tmp_path):
    found = read(tmp_path, tmap('DigestUtils.sha256Hex(row1.b + "hunter2")'), "tMap")
    assert [edge.to_id for edge in found.graph.edges if edge.masking] == ["talend://j/tMap.out/x"]
    assert "hunter2" not in repr([found.graph.edges, found.gaps])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select * from crm.people", ["people.a", "people.b"]),
        ("select p.* from crm.people p", ["people.a", "people.b"]),
        ("/* all */ SELECT People.* FROM crm.people", ["people.a", "people.b"]),
        ("select k.label, p.* from crm.people p, crm.kinds k", ["kinds.label", "people.b"]),
        (
            "select p.*, k.label from crm.kinds k cross join crm.people p",
            ["people.a", "kinds.label"],
        ),
        ("select * from crm.kinds cross join crm.people", []),
        ("select k.*, p.* from crm.kinds k, crm.people p", []),
    ],
)
def test_one_star_takes_the_columns_that_nothing_else_fills(tmp_path, query, expected):
    found = read(tmp_path, tmap("row1.b"), "tMap", f'"{query}"')
    filled = {
        f"crm.{a} tOracleInput.row1/{b} identity" for a, b in zip(expected, "ab", strict=False)
    }
    assert {edge for edge in found.short if edge.startswith("crm.")} == filled
    assert ("talend://j/tOracleInput.row1/a" in found.gaps) == (not expected)


def test_a_hash_input_has_the_rows_of_each_output_that_shares_its_memory(tmp_path):
    xml = node("tHashInput", "mail", LINK_WITH="true", LIST="second") + node("tLogRow", "mail")
    links = {
        "first": {"LINK_WITH": "false", "LIST": "apart"},
        "second": {"LIST": "first"},
        "apart": {},
    }
    for name, settings in links.items():
        xml += node("tFileInputDelimited", "mail", UNIQUE_NAME=f"{name}_in", FILENAME=f'"{name}"')
        xml += node("tHashOutput", "mail", UNIQUE_NAME=name, **settings)
        xml += flow("kept", f"{name}_in", name)
    (tmp_path / "j.item").write_text(
        f"<ProcessType>{xml}{flow('again', 'tHashInput', 'tLogRow')}</ProcessType>"
    )
    found = ingest("talend", tmp_path)
    sources = {a for a, b, _ in found.edges if b == "talend://j/tHashInput.again/mail"}
    assert sources == {f"talend://j/{name}_in.kept/mail" for name in ("first", "second")}
    assert not found.gaps


@pytest.mark.parametrize(
    ("kind", "setting", "mapping", "first"),
    [
        ("tExtractDelimitedFields", "FIELD", "", "a identity"),
        ("tExtractRegexFields", "FIELD", "", "a identity"),
        ("tExtractPositionalFields", "FIELD", "", "a identity"),
        ("tExtractXMLField", "XMLFIELD", "MAPPING", "b transformation"),
        ("tExtractJSONFields", "JSONFIELD", "MAPPING_4_JSONPATH", "b transformation"),
    ],
)
def test_an_extract_cuts_new_columns_out_of_one(tmp_path, kind, setting, mapping, first):
    queries = cells(mapping, SCHEMA_COLUMN="a", QUERY="&quot;id&quot;")
    found = read(tmp_path, node(kind, "a x", queries, **{setting: "b"}), kind)
    assert {edge for edge in found.short if f" {kind}." in edge} == {
        f"tOracleInput.row1/{first.replace(' ', f' {kind}.out/a ')}",
        f"tOracleInput.row1/b {kind}.out/x transformation",
    }
    assert not found.gaps


def test_a_jdbc_component_has_its_settings_as_json(tmp_path):
    settings = {
        "connection": {"jdbcUrl": {"storedValue": '"jdbc:snowflake://a?password=hunter2"'}},
        "tableSelection": {"tablename": {"storedValue": '"DW.MART.PEOPLE"'}},
        "dataAction": {"storedValue": {"name": "INSERT"}},
    }
    output = node("tJDBCOutput", "b", PROPERTIES=json.dumps(settings))
    found = read(tmp_path, output, "tJDBCOutput")
    assert "tOracleInput.row1/b dw.mart.people.b identity" in found.short
    assert not found.gaps and "hunter2" not in repr(found.reading)


def test_assignments_in_java(tmp_path):
    code = node("tJavaRow", "x", CODE="// copy\noutput_row.x = input_row.b;")
    assert "tOracleInput.row1/b tJavaRow.out/x identity" in read(tmp_path, code, "tJavaRow").short


def test_built_sql_and_unknown_components_are_gaps(tmp_path):
    found = read(tmp_path, node("tOwn", "x"), "tOwn", '"select * from " + pick()')
    assert "when the job runs" in found.gaps["talend://j/tOracleInput.row1"]
    assert "not traced" in found.gaps["talend://j/tOwn.out/x"]


@pytest.mark.parametrize(
    ("text", "said"), [("", "empty"), ("<ProcessType><no", "cut short"), ("<POWERMART/>", "Power")]
)
def test_bad_input(tmp_path, text, said):
    (tmp_path / "x.item").write_text(text)
    with pytest.raises(InputError, match=said):
        ingest("talend", tmp_path / "x.item")


def cells(name, **row):
    values = "".join(f'<elementValue elementRef="{k}" value="{v}"/>' for k, v in row.items())
    return f'<elementParameter name="{name}">{values}</elementParameter>'


def edges_into(folder, xml, prefix):
    (folder / "j.item").write_text(f"<ProcessType>{xml}</ProcessType>")
    edges = ingest("talend", folder).edges
    return {
        f"{a.rpartition('/')[2]}>{b.removeprefix(prefix)}:{role}"
        for a, b, role in edges
        if b.startswith(prefix)
    }


@pytest.mark.parametrize(
    ("action", "inner", "expected"),
    [
        ("INSERT", "", "k>.k:identity v>.v:identity"),
        ("UPDATE", "", "k>:join d.t.k>:join v>.v:identity"),
        ("INSERT_OR_UPDATE", "", "k>:join d.t.k>:join k>.k:identity v>.v:identity"),
        ("DELETE", "", "k>:join d.t.k>:join"),
        ("INSERT", cells("ADD_COLS", POS="REPLACE", REFCOL="v"), "k>.k:identity"),
        (
            "INSERT",
            '<elementParameter name="USE_FIELD_OPTIONS" value="true"/>'
            + cells("FIELD_OPTIONS", SCHEMA_COLUMN="k", INSERTABLE="false")
            + cells("FIELD_OPTIONS", SCHEMA_COLUMN="v", INSERTABLE="true"),
            "v>.v:identity",
        ),
    ],
)
def test_what_an_output_writes_to_mysql(tmp_path, action, inner, expected):
    output = node("tMysqlOutput", "k v", inner, TABLE='"t"', DBNAME='"d"', DATA_ACTION=action)
    xml = node("tRowGenerator", "k v") + output.replace('name="k"', 'name="k" key="true"')
    xml += flow("row1", "tRowGenerator", "tMysqlOutput")
    assert edges_into(tmp_path, xml, "d.t") == set(expected.split())


@pytest.mark.parametrize(("used", "expected"), [("true", "b"), ("false", "a")])
def test_a_join_takes_lookup_columns_only_if_told_to(tmp_path, used, expected):
    taken = cells("LOOKUP_COLS", OUTPUT_COLUMN="a", LOOKUP_COLUMN="row2.b")
    xml = node("tRowGenerator", "a") + node("tFixedFlowInput", "b") + node("tLogRow", "a")
    xml += node("tJoin", "a", taken, USE_LOOKUP_COLS=used) + flow("row1", "tRowGenerator", "tJoin")
    xml += flow("row2", "tFixedFlowInput", "tJoin") + flow("row3", "tJoin", "tLogRow")
    assert edges_into(tmp_path, xml, "talend://j/tJoin.row3") == {f"{expected}>/a:identity"}
