import zipfile

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest

FILES = {
    "resource": "1,Oracle,Oracle,,1\n2,Scripts,Oracle scripts,,1\n",
    "node": "1,,erp,Database,1\n2,1,gl,Schema,1\n3,2,src,Table,1\n4,3,a,Column,1\n5,3,b,Column,1\n"
    "6,2,dst,Table,1\n7,6,x,Column,1\n8,,load,Script,2\n9,8,insert,Statement,2\n"
    '10,9,"1 \\"x\\"",ColumnFlow,2\n',
    "edge": "1,4,10,DIRECT,2\n2,10,7,DIRECT,2\n3,5,10,FILTER,2\n4,4,7,MAPS_TO,2\n",
}
STEP = "manta://Scripts/load.insert"
EDGES = {
    ("erp.gl.src.a", f'{STEP}/1 "x"', "transformation"),
    (f'{STEP}/1 "x"', "erp.gl.dst.x", "transformation"),
    ("erp.gl.src.b", STEP, "filter"),
}


def write(folder, **changed):
    for name, text in (FILES | changed).items():
        (folder / f"{name}.csv").write_text(text)
    return folder


@pytest.mark.parametrize("named", ["", "edge.csv", "resource.csv"])
def test_one_file_brings_its_siblings(tmp_path, named):
    found = ingest("manta", write(tmp_path) / named)
    assert (found.edges, found.gaps, found.faults) == (EDGES, {}, [])


def test_the_single_file_of_newer_versions(tmp_path):
    rows = [f"{kind},{row}" for kind, text in FILES.items() for row in text.splitlines()]
    (tmp_path / "all.csv").write_text("\n".join(rows), "utf-16")
    assert ingest("manta", tmp_path / "all.csv").edges == EDGES


def test_a_header_in_another_order_and_a_path_for_an_id(tmp_path):
    edge = "Edge Type;ID;Target_Node_Id;Source_Node_Id\ndirect;1;7;/Oracle/erp/hr/pay/sum\n"
    found = ingest("manta", write(tmp_path, edge=edge))
    assert found.edges == {("erp.hr.pay.sum", "erp.gl.dst.x", "transformation")}


def test_a_link_of_tables_is_a_gap(tmp_path):
    found = ingest("manta", write(tmp_path, edge="1,3,6,DIRECT,2\n"))
    assert ("erp.gl.src", "erp.gl.dst") in found.dependencies
    assert not found.edges
    assert "erp.gl.dst" in found.gaps


def test_a_file_cut_short_removes_nothing(tmp_path):
    earlier = ingest("manta", write(tmp_path))
    found = ingest("manta", write(tmp_path, edge=FILES["edge"][:26]), earlier=earlier)
    assert found.faults
    assert found.edges == EDGES


def test_the_wrong_kind_of_file(tmp_path):
    (tmp_path / "x.csv").write_text("<workbook/>")
    with pytest.raises(InputError, match="Tableau"):
        ingest("manta", tmp_path / "x.csv")


def test_an_archive_made_on_macos(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        for name, text in FILES.items():
            archive.writestr(f"x/{name}.csv", text)
            archive.writestr(f"__MACOSX/x/._{name}.csv", b"\0\5\26\7")
    found = ingest("manta", tmp_path / "x.zip")
    assert (found.edges, found.faults) == (EDGES, [])
