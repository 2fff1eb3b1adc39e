"""Files in dbt's target folder that are cut short, or cannot be written."""

import pytest

from tests.faults.state import assert_same, state_of


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def block(path):
    """A folder in its place can be neither read nor written, not even by root."""
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize("harm", [cut_short, block])
@pytest.mark.sampled
def test_a_broken_cache_costs_only_time(drafted, harm):
    drafted.lineage("edges", "--manifest", manifest := drafted.root / "target/manifest.json")
    before, caches = drafted.edges(), list(drafted.root.glob("target/lineage_*"))
    assert caches
    for path in caches:
        harm(path)
    drafted.execute("alter table shop.customers add column more int")  # So that it has work to do.
    drafted.lineage("sync")
    assert drafted.lineage("edges", "--format", "json").json["edges"]
    assert drafted.lineage("edges", "--manifest", manifest, "--format", "json").json["edges"]
    assert {edge for edge in drafted.edges() if "more" not in edge[1]} == before


def test_a_manifest_that_dbt_has_half_written_changes_nothing(drafted):
    before = state_of(drafted)
    cut_short(drafted.root / "target" / "manifest.json")
    for command in ("run", "apply"):
        assert "manifest.json" in (said := drafted.lineage(command, code=2).err)
        assert "dbt" in said.rpartition("manifest.json")[2]  # It names the fix.
    assert_same(state_of(drafted), before)
