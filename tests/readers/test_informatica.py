from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest

DEMO = Path(__file__).parents[2] / "examples/demo/other_systems/legacy_targets.xml"


def step(name, kind, ports, settings=None):
    """A port is `name` for one that passes through, or (name, type[, expression[, more]])."""
    xml = f'<TRANSFORMATION NAME="{name}" TYPE="{kind}">'
    for port in ports:
        label, way, text, more = (
            *((port, "INPUT/OUTPUT") if isinstance(port, str) else port),
            "",
            "",
        )[:4]
        xml += (
            f'<TRANSFORMFIELD NAME="{label}" PORTTYPE="{way}" EXPRESSION={quoteattr(text)} {more}/>'
        )
    for key, value in (settings or {}).items():
        xml += f'<TABLEATTRIBUTE NAME="{key}" VALUE={quoteattr(value)}/>'
    return xml + "</TRANSFORMATION>"


def wires(text):
    template = '<CONNECTOR FROMINSTANCE="{}" FROMFIELD="{}" TOINSTANCE="{}" TOFIELD="{}"/>'
    return "".join(template.format(*each.replace(">", ".").split(".")) for each in text.split())


def read(tmp_path, mapping, others=""):
    path = tmp_path / "export.xml"
    path.write_text(
        '<POWERMART><REPOSITORY><FOLDER NAME="f">'
        '<SOURCE NAME="src" OWNERNAME="s" DATABASETYPE="Oracle">'
        '<SOURCEFIELD NAME="a"/><SOURCEFIELD NAME="b"/></SOURCE>'
        f'{others}<MAPPING NAME="m">{mapping}</MAPPING></FOLDER></REPOSITORY></POWERMART>'
    )
    found = ingest("informatica", path)
    found.short = {" ".join(edge).replace("informatica://f/m/", "") for edge in found.edges}
    return found


def test_the_demo_loads_an_oracle_ledger_from_the_warehouse():
    tables = {"demo.analytics.monthly_revenue": "revenue_month revenue net_revenue"}
    found = ingest("informatica", DEMO, tables, {"connections": {"WAREHOUSE": "demo"}}, on="duckdb")
    at = "informatica://FINANCE/m_load_ledger/"
    assert found.edges >= {
        ("demo.analytics.monthly_revenue.revenue", f"{at}SQ_monthly_revenue/revenue", "identity"),
        (f"{at}SQ_monthly_revenue/revenue", f"{at}EXP_ledger/o_gross", "transformation"),
        (f"{at}EXP_ledger/o_gross", "oracle://erp/gl/revenue_ledger/GROSS_AMOUNT", "identity"),
    }
    assert (len(found.edges), found.gaps) == (11, {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A -- b", {"a identity"}),
        ("IIF(a > $$LOW, b, 'a')", {"a conditional", "b transformation"}),
        ("DECODE(a, 1, 'x', b)", {"a conditional", "b transformation"}),
        ("SUM(a, b > 0)", {"a aggregation", "b conditional"}),
        ("SYSDATE", set()),
    ],
)
def test_roles_in_expressions(tmp_path, text, expected):
    ports = [("a", "INPUT"), ("b", "INPUT"), ("o", "OUTPUT", text)]
    found = read(tmp_path, step("e", "Expression", ports) + wires("src.a>e.a src.b>e.b e.o>t.o"))
    assert {f"{a[-1]} {role}" for a, b, role in found.edges if b.endswith("e/o")} == expected
    assert not found.gaps


def test_a_hash_masks_and_its_salt_is_not_kept(tmp_path):
    ports = [("a", "INPUT"), ("o", "OUTPUT", "MD5(a || 'pepper')"), ("p", "OUTPUT", ":SP.x(a)")]
    found = read(tmp_path, step("e", "Expression", ports) + wires("src.a>e.a"))
    assert [e.expression for e in found.graph.edges if e.masking] == ["MD5(a || ?)"]
    assert ":SP.x" in found.gaps["informatica://f/m/e/p"]


def test_an_override_fills_the_connected_ports_by_position(tmp_path):
    query = {"Sql Query": "select b from src where a > $$SINCE"}
    mapping = step("q", "Source Qualifier", ["unused", "a"], query) + wires("src.a>q.a q.a>t.x")
    found = read(tmp_path, mapping)
    assert found.short == {"s.src.b q/a identity", "s.src.a q filter", "q/a t.x identity"}


def test_an_unconnected_lookup(tmp_path):
    ports = [("i", "INPUT"), ("k", "LOOKUP"), ("v", "LOOKUP/RETURN/OUTPUT")]
    settings = {"Lookup table name": "rates", "Lookup condition": "k = i"}
    caller = step("e", "Expression", [("a", "INPUT"), ("o", "OUTPUT", ":LKP.l(a)")])
    found = read(
        tmp_path, step("l", "Lookup Procedure", ports, settings) + caller + wires("src.a>e.a")
    )
    assert found.short == {
        *("rates.k l/k identity", "rates.v l/v identity", "l/k l join"),
        *("l/v e/o transformation", "s.src.a e/o conditional"),
    }


def test_ports_pass_through_a_mapplet(tmp_path):
    mapplet = (
        '<MAPPLET NAME="p">'
        + step("in", "Input Transformation", [("x", "OUTPUT")])
        + step("keep", "Filter", ["x"], {"Filter Condition": "x > 0"})
        + step("out", "Output Transformation", [("y", "INPUT")])
        + wires("in.x>keep.x keep.x>out.y")
        + "</MAPPLET>"
    )
    use = '<INSTANCE NAME="u" TRANSFORMATION_NAME="p" TRANSFORMATION_TYPE="Mapplet"/>'
    assert read(tmp_path, use + wires("src.a>u.x u.y>t.y"), mapplet).short == {
        *("s.src.a u.in/x identity", "u.in/x u.keep/x identity", "u.in/x u.keep filter"),
        *("u.keep/x u.out/y identity", "u.out/y t.y identity"),
    }


@pytest.mark.parametrize(
    ("text", "said"), [("", "empty"), ("<POWERMART><REP", "cut short"), ("<workbook/>", "Tableau")]
)
def test_bad_input(tmp_path, text, said):
    (tmp_path / "x.xml").write_text(text)
    with pytest.raises(InputError, match=said):
        ingest("informatica", tmp_path / "x.xml")


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("Sorter", {"Distinct": "YES"}, ["a", "b"]),
        ("Sorter", {"Distinct": "NO"}, []),
        ("Source Qualifier", {"Select Distinct": "YES"}, ["a"]),
        ("Source Qualifier", {"Select Distinct": "YES", "Sql Query": "select a from src"}, []),
    ],
)
def test_distinct_groups_by_the_ports_that_it_compares(tmp_path, kind, settings, expected):
    found = read(tmp_path, step("d", kind, "ab", settings) + wires("src.a>d.a src.b>d.b d.a>t.a"))
    grouped = sorted((a[-1], b) for a, b, role in found.edges if role == "group_by")
    assert grouped == [(name, "informatica://f/m/d") for name in expected]


def test_a_query_that_does_not_parse_is_not_quoted(tmp_path):
    qualifier = step("q", "Source Qualifier", "a", {"Sql Query": "select a from src 1 'hunter2' ("})
    found = read(tmp_path, qualifier + wires("src.a>q.a q.a>t.a"))
    assert found.gaps["informatica://f/m/q/a"].startswith("SQL does not parse: ")


def test_a_variable_that_only_counts_rows_is_a_constant(tmp_path):
    ports = ["a", ("n", "LOCAL VARIABLE", "n + 1"), ("number", "OUTPUT", "n")]
    found = read(tmp_path, step("e", "Expression", ports) + wires("src.a>e.a e.number>t.x"))
    assert found.graph.columns["informatica://f/m/e/n"].status == "constant"
