import pytest
from fivetran_lineage.analysis.impact.of_named_change import impact_of
from fivetran_lineage.analysis.impact.production import Production
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.cli.graph_output import graph_lines
from fivetran_lineage.graph.index import Index
from fivetran_lineage.integrations.readers.ingest.matching import Matcher
from fivetran_lineage.integrations.readers.ingest.merging import merge
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.sync.ingest import read_source
from fivetran_lineage.settings.ingest import IngestSource

from tests.support.ingest import ingest
from tests.support.manifests import Artifacts

BOARD = "exposure://shop/board"
TABLES = {"DB.S.PLAN": "AMOUNT YEAR", "DB.S.FACTS": "TOTAL"}
EDGE = ("db.s.plan.amount", "db.s.facts.total", "aggregation")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_sheet_in_any_encoding_separator_and_case(tmp_path, encoding, separator):
    rows = [
        ["From", "TO", "Role", "Author", "Reason", "Ticket"],
        ["plan.amount", "DB.S.FACTS.TOTAL", "Aggregation", "Finance", "déjà vu", "7"],
    ]
    path = tmp_path / "edges.csv"
    path.write_text("\r\n".join(map(separator.join, rows)), encoding=encoding)
    read = ingest("manual", path, TABLES)
    assert read.edges == {EDGE}
    (word,) = read.reading.words
    assert (word.author, word.reason) == ("Finance", "Manual edge from plan.amount: déjà vu")


def test_yaml_adds_suppresses_and_notes(tmp_path):
    path = tmp_path / "edges.yml"
    path.write_text("""
edges:
  - {from: "sheet://Budget/2026/Amount", to: s.plan.amount, role: identity, author: F, reason: r}
  - {from: plan.year, to: facts, role: filter, author: F, reason: r}
suppress:
  - {from: plan.amount, to: facts.total, author: F, reason: dead code}
notes:
  - {to: facts, author: F, note: closed monthly}
""")
    read = ingest("manual", path, TABLES)
    assert read.edges == {
        ("sheet://Budget/2026/Amount", "db.s.plan.amount", "identity"),
        ("db.s.plan.year", "db.s.facts", "filter"),
    }
    assert [tuple(word[:3]) for word in read.reading.words[2:]] == [
        ("suppress", "db.s.facts.total", "db.s.plan.amount"),
        ("note", "db.s.facts", None),
    ]


def to_exposure(tmp_path, name):
    path = tmp_path / "edges.yml"
    path.write_text(f"edges: [{{from: db.main.m.amount, to: '{name}', author: F, reason: r}}]")
    matcher = Matcher(exposures={BOARD})
    return read_source(IngestSource(kind="manual", path=path), matcher)[0].graph


def test_an_edge_to_an_exposure_holds_in_a_pull_request(tmp_path):
    project = Artifacts(tmp_path, "duckdb")
    project.source("orders", "id amount")
    project.model("m", "select id, amount from {orders}")
    project.exposure("board", "model.shop.m")
    said = to_exposure(tmp_path, BOARD)
    assert BOARD not in said.columns
    assert f"db.main.m.amount -> {BOARD}  (shows it)" in graph_lines(said)
    stored, own = project.read().graph, project.read().graph
    merge(stored, [said])
    view = LoadedView(Index(Production(stored).around(own, own)), {}, "duckdb")
    effects = [impact_of(view, f"m.{name}").affected[0].effect for name in ("amount", "id")]
    assert effects == ["breaks", "unknown"]


def test_a_misspelt_exposure_is_refused(tmp_path):
    with pytest.raises(InputError, match=f"Did you mean {BOARD}"):
        to_exposure(tmp_path, "exposure://shop/bord")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("edges:\n- {from: a.b, to: c.d}", "entry 1 of edges lacks author and reason"),
        ("edges:\n- {from: a.b, to: c.d, author: F, reason: r, rol: x}", "'rol' is not one of"),
        ("edges:\n- {from: a.b, to: c.d, author: F, reason: r, role: x}", "the role must be"),
        ("edges:\n- {from: a, to: c.d, author: F, reason: r}", "as table.column"),
        ("edges:\n- {from: 'exposure://a/b', to: c.d, author: F, reason: r}", "is not a column"),
        ("edges:\n- {from: a.b, to: 'metric://a/b', author: F, reason: r}", "is not a column"),
        ("models: []", "'models' is not one of the lists"),
    ],
)
def test_bad_input_names_its_place_and_fix(tmp_path, text, message):
    (tmp_path / "e.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        ingest("manual", tmp_path / "e.yml")
