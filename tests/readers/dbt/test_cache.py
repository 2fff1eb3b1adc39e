import pytest
from fivetran_lineage.dbt import scheduler, trace_cache
from fivetran_lineage.dbt.reader import read_artifacts


@pytest.fixture
def traced(monkeypatch):
    """The SQL that was traced, and so not found in the cache."""
    seen, run_request = [], scheduler.run_request

    def run_and_note(request, schemas):
        seen.append(request.sql)
        return run_request(request, schemas)

    monkeypatch.setattr(scheduler, "run_request", run_and_note)
    return seen


@pytest.fixture
def cache(project, tmp_path, traced):
    """The path of a cache that holds three models."""
    project.model("a", "select * from {orders}")
    project.model("b", "select * from {a}")
    project.model("c", "select 1 as one")
    path = tmp_path / trace_cache.FILE_NAME
    project.read(path)
    traced.clear()
    return path


def test_a_second_run_traces_and_writes_nothing(project, cache, traced):
    project.source("events")
    sql = "select * from {events} where day > (select max(day) from {this})"
    project.model("d", sql, materialized="incremental")
    project.model("e", "select id from {this} union all select id from db.main.f")
    project.model("f", "select id from {d}")
    project.snapshot("s", "select * from {orders}", unique_key="id")
    project.test("t", "select * from {a} where id < 0")
    cold = project.read(cache)
    written = cache.stat().st_ino
    traced.clear()
    assert project.read(cache).graph == cold.graph
    assert (traced, cache.stat().st_ino) == ([], written)


def test_new_sql_with_the_same_columns_costs_one_trace(project, cache, traced):
    project.model("a", "select * from {orders} where id > 0")
    assert project.read(cache).into("a") == ["orders.id filter"]
    assert traced == ["select * from db.raw.orders where id > 0"]


def test_a_new_source_column_reaches_every_star(project, cache, traced):
    project.source("orders", "id new")
    assert project.read(cache).into("b.new") == ["a.new identity"]
    assert len(traced) == 2


def test_a_new_struct_field_is_a_miss(project, cache):
    project.adapter = "bigquery"
    project.model("a", "select home.* from {orders}")
    for field in ("city", "town"):
        project.source("orders", {"home": f"STRUCT<{field} STRING>"})
        assert list(project.read(cache).columns("b")) == [field]


def test_a_table_that_has_become_known_is_a_miss(project, cache):
    project.model("d", "select * from db.raw.later")
    assert project.read(cache).columns("d") == {}
    project.source("later", "x")
    assert project.read(cache).into("d.x") == ["later.x identity"]


def test_another_adapter_misses(project, cache, traced):
    project.adapter = "duckdb"
    project.read(cache)
    assert len(traced) == 3


def test_another_version_misses(project, cache, traced, monkeypatch):
    monkeypatch.setattr(trace_cache, "__version__", "99")
    monkeypatch.setattr(trace_cache, "tracer_version", trace_cache.tracer_version.__wrapped__)
    project.read(cache)
    assert len(traced) == 3
    assert len(cache.read_bytes().splitlines()) == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda sound: b"",
        lambda sound: sound[:-20],
        lambda sound: bytes(range(256)) * 9,
        lambda sound: sound.replace(b"orders.id", b"orders.no"),
        lambda sound: sound.replace(b"\t", b" "),
        lambda sound: sound.replace(b"\n", b"\r\n"),
        lambda sound: sound.decode().encode("utf-16"),
        lambda sound: b"\n".join(
            line[:24] + sound.split(b"\n")[0][24:] for line in sound.split(b"\n")
        ),
    ],
)
def test_damage_is_only_a_miss_and_is_mended(project, cache, traced, damage):
    sound = cache.read_bytes()
    cache.write_bytes(damage(sound))
    found = project.read(cache)
    assert traced
    assert found.graph == project.read().graph
    assert cache.read_bytes() == sound


@pytest.mark.parametrize("place", ["folder", "missing/cache", "manifest.json/cache"])
def test_a_path_that_cannot_be_written(project, tmp_path, place):
    (tmp_path / "folder").mkdir()
    project.model("a", "select id from {orders}")
    assert project.read(tmp_path / place).into("a.id") == ["orders.id identity"]
    assert {p.name for p in tmp_path.iterdir()} == {"folder", "manifest.json", "catalog.json"}


def test_without_the_cache_it_is_neither_read_nor_written(project, cache, traced):
    read_artifacts(project.manifest_path, project.catalog_path, use_cache=False)
    assert len(traced) == 3
    cache.unlink()
    read_artifacts(project.manifest_path, project.catalog_path, use_cache=False)
    assert not cache.exists()
