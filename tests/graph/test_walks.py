from fivetran_lineage.graph.ids import column_ids, split_column_id, table_id
from fivetran_lineage.graph.order import circles_in_order, upstream_first
from fivetran_lineage.graph.reach import extend_reach, is_origin
from fivetran_lineage.pipeline.derive.tables import derive_all
from fivetran_lineage.store.history import History
from hypothesis import given
from hypothesis import strategies as st

from tests.support.graphs import diamonds, index_of

NAMES = st.text('aB. "é', min_size=1)


def reach(index):
    found, columns = {}, index.graph.columns
    origins = {id for id, column in columns.items() if is_origin(index, column)}
    for id in upstream_first(index):
        extend_reach(index, [id], origins, found)
    return [row for rows in found.values() for row in rows]


def column_fingerprints(index):
    lineage = derive_all(index.graph, History()).lineage
    return {id: lineage[id].fingerprint for id in index.graph.columns}


@given(st.dictionaries(st.sampled_from("abcdefg"), st.sets(st.sampled_from("abcdefgh"))))
def test_tables_are_grouped_if_they_reach_one_another_and_follow_their_inputs(inputs):
    reaches = {(id, each) for id in inputs for each in {id, *inputs[id]} if each in inputs}
    for _ in inputs:
        reaches |= {(a, d) for a, b in reaches for c, d in reaches if b == c}
    place = {id: n for n, group in enumerate(circles_in_order(inputs)) for id in group}
    assert place.keys() == inputs.keys()
    for a, b in reaches:
        assert place[a] == place[b] if (b, a) in reaches else place[a] > place[b]


@given(NAMES, NAMES, st.sets(NAMES, min_size=1))
def test_ids_are_unique_and_come_apart_again(schema, table, names):
    parent = table_id("db", schema, table)
    ids = column_ids(parent, list(names))
    assert len(set(ids)) == len(names)
    for id, name in zip(ids, names, strict=True):
        found_table, found_name = split_column_id(id)
        assert (found_table, found_name.lower()) == (parent, name.lower())


def test_reach_is_one_row_per_pair_however_many_paths_there_are():
    rows = list(reach(diamonds(40)))
    assert len(rows) == 3 * 40
    assert [row.hops for row in rows if row.column_id == "top40.x"] == [80]


def test_reach_prefers_the_path_of_the_value_and_skips_filters():
    index = index_of(
        "a.x b.x identity", "b.x c.x aggregation", "a.x c.x conditional", "a.x d.x window",
        "d.x e.x identity", "a.x f filter",
    )  # fmt: skip
    assert {row.column_id: (row.path, row.carries_value) for row in reach(index)} == {
        "b.x": ("a.x -> b.x", True),
        "c.x": ("a.x -> b.x -> c.x", True),
        "d.x": ("a.x -> d.x", False),
        "e.x": ("a.x -> d.x -> e.x", False),
    }


def test_a_fingerprint_changes_down_a_long_chain_and_nowhere_else():
    chain = [f"t{n}.x t{n + 1}.x identity" for n in range(1, 3_000)]
    rest = [*chain, "t0.x other.x identity", "t5.x t4.x transformation"]
    before = column_fingerprints(index_of("t0.x t1.x identity", *rest))
    after = column_fingerprints(index_of("t0.x t1.x transformation", *rest))
    assert {id for id in before if before[id] == after[id]} == {"t0.x", "other.x"}


def test_an_incremental_models_read_of_itself_leaves_its_fingerprint():
    first = column_fingerprints(index_of("a.x b.x identity"))
    assert column_fingerprints(index_of("a.x b.x identity", "b.x b.x transformation")) == first
