import zipfile

import pytest
from fivetran_lineage.graph.relations import Relation, catalog_of
from fivetran_lineage.integrations.readers.ingest import inputs
from fivetran_lineage.integrations.readers.ingest.matching import Matcher
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.ingest import IngestSettings

from tests.support.ingest import ingest

_NAMES = ("DW.SALES.ORDERS", "DW.OLD.ORDERS", "DW.SALES.CUSTOMERS", "RAW.OLD.ORDERS")
MATCHER = Matcher(
    IngestSettings(connections={"Legacy": "DW.OLD"}, databases={"prod": "DW", "in": "RAW"}),
    catalog_of(Relation(*name.split(".")) for name in _NAMES),
    "snowflake",
)


@pytest.mark.parametrize(
    ("name", "connection", "id", "confidence"),
    [
        ("dw.sales.orders", None, "dw.sales.orders", 1),
        ("PROD.Sales.Orders", None, "dw.sales.orders", 1),
        ("orders", "legacy", "dw.old.orders", 1),
        ("sales.orders", "legacy", "dw.sales.orders", 1),
        ("raw.old.orders", "legacy", "raw.old.orders", 1),
        ("in.old.orders", "legacy", "raw.old.orders", 1),
        ("theirs.sales.orders", "legacy", "dw.sales.orders", 1),
        ("raw.sales.orders", "legacy", "dw.sales.orders", 1),
        ("customers", None, "dw.sales.customers", 0.8),
    ],
)
def test_a_name_is_matched_through_the_mappings(name, connection, id, confidence):
    match = MATCHER.match(name.split("."), connection)
    assert (match.relation.id, match.confidence) == (id, confidence)


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("orders", {"dw.sales.orders", "dw.old.orders", "raw.old.orders"}),
        ("test.sales.customers", {"dw.sales.customers"}),
        ("dw.sales.customer", {"dw.sales.customers"}),
        ("invoices", set()),
    ],
)
def test_a_doubtful_name_matches_nothing_and_has_candidates(name, nearest):
    match = MATCHER.match(name.split("."))
    assert (match.relation, set(match.candidates)) == (None, nearest)


def test_another_kind_of_database_is_not_the_warehouse_unless_it_is_mapped():
    assert MATCHER.is_elsewhere("oracle", "erp", "DW")
    assert not MATCHER.is_elsewhere("oracle", "LEGACY", None)
    assert not MATCHER.is_elsewhere("Snowflake", "erp", None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_xml_is_read_whatever_it_declares(tmp_path, encoding):
    text = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE a SYSTEM "absent.dtd"><a n="é"/>'
    (tmp_path / "a").write_text(text, encoding=encoding)
    assert inputs.parse_xml(tmp_path / "a", "XML").get("n") == "é"


def test_xml_in_a_code_page_is_read_only_if_it_says_which(tmp_path):
    text = '<?xml version="1.0" encoding="{}"?><a n="Сумма"/>'
    (tmp_path / "a").write_text(text.format("windows-1251"), encoding="cp1251")
    assert inputs.parse_xml(tmp_path / "a", "XML").get("n") == "Сумма"
    (tmp_path / "a").write_text(text.format("UTF-8"), encoding="cp1251")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        inputs.parse_xml(tmp_path / "a", "XML")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "entities"),
        ("<a><b>", "cut short"),
        ("", "It is empty"),
        ('{"eventTime": 1}', "looks like OpenLineage events"),
        ("a,b\n1,2\n", "looks like CSV"),
    ],
)
def test_bad_xml_is_refused(tmp_path, text, message):
    (tmp_path / "a").write_text(text)
    with pytest.raises(InputError, match=message):
        inputs.parse_xml(tmp_path / "a", "a workbook")


def test_an_archive_is_read_up_to_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("small.tds", "x" * 1000)
        archive.writestr("__MACOSX/._small.tds", "x")
        archive.writestr("large.twb", "x" * 1001)
    assert inputs.unzip(tmp_path / "a", ".tds") == {"small.tds": b"x" * 1000}
    with pytest.raises(InputError, match="unpacks to over"):
        inputs.unzip(tmp_path / "a", ".twb")


def test_a_matcher_sees_a_database_that_is_listed_later():
    first, later = Relation("A", "S", "T"), Relation("B", "S", "U")
    catalog = catalog_of([first])
    matcher = Matcher(catalog=catalog)
    assert (matcher.match(["t"]).relation, matcher.match(["u"]).relation) == (first, None)
    catalog.update(catalog_of([later]))
    assert matcher.match(["u"]).relation == later


@pytest.mark.parametrize("kind", ["sql", "query-log", "tableau"])
def test_an_unknown_dialect_is_refused(tmp_path, kind):
    (tmp_path / "a.sql").write_text("select 1")
    with pytest.raises(InputError, match="'snowflak' is not a known SQL dialect"):
        ingest(kind, tmp_path / "a.sql", dialect="snowflak")
