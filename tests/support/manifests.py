"""Small dbt manifests and catalogs, in the shapes of dbt's schemas v7 to v12."""

import json
import re

from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.reader import read_project
from fivetran_lineage.graph.model import Kind, Status

_REF = re.compile(r"\{([\w.]+)\}")


class Artifacts:
    """Sources are in `db.raw`, and all else is in `db.main`.

    In SQL, `{name}` is a `ref` or a `source`, and `{this}` is the model itself. `built` lists a
    table's columns in the catalog, as a list or as words.
    """

    def __init__(self, folder, adapter="snowflake", version=12):
        self.folder, self.adapter, self.version = folder, adapter, version
        self.manifest_path, self.catalog_path = folder / "manifest.json", folder / "catalog.json"
        self.sections = {"nodes": {}, "sources": {}, "exposures": {}, "metrics": {}}
        self.catalog = {"nodes": {}, "sources": {}}
        self._by_name = {}

    def source(self, name, built=None, /, **fields):
        place = {"schema": "raw", "identifier": name, "source_name": "raw"}
        return self._table("source", name, f"source.shop.raw.{name}", built, place | fields)

    def seed(self, name, built=None, /, **fields):
        fields = {"alias": name, "config": {"materialized": "seed"}} | fields
        return self._table("seed", name, f"seed.shop.{name}", built, fields)

    def model(self, name, sql, built=None, /, materialized="table", config=None, **fields):
        kind = "snapshot" if materialized == "snapshot" else "model"
        config = {"materialized": materialized, "meta": {}, "tags": [], "post-hook": []} | (
            config or {}
        )
        fields = {"alias": name, "config": config} | fields
        node = self._table(kind, name, f"{kind}.shop.{name}", built, fields)
        if materialized == "ephemeral":
            node["relation_name"] = None
        return self._compile(node, sql, fields)

    def snapshot(self, name, sql, built=None, /, **config):
        return self.model(name, sql, built, materialized="snapshot", config=config)

    def test(self, name, sql, /, unique_id=None, **fields):
        node = self._node("test", name, unique_id or f"test.shop.{name}", fields)
        return self._compile(node, sql, fields)

    def generic_test(self, kind, on, column, to=None, sql=None, name=None, **arguments):
        tested = self._by_name[on]
        is_source = tested["resource_type"] == "source"
        call = f"source('raw', '{on}')" if is_source else f"ref('{on}')"
        arguments |= {"column_name": column, "model": f"{{{{ get_where_subquery({call}) }}}}"}
        # dbt lists sources before refs, whichever of them is tested.
        parents = [self._by_name[name]["unique_id"] for name in (to, on) if name]
        parents.sort(key=lambda id: not id.startswith("source."))
        name = name or f"{kind}_{on}"
        node = self.test(
            name,
            sql,
            unique_id=f"test.shop.{name}.{len(self.sections['nodes']):010x}",
            column_name=column,
            test_metadata={"name": kind, "kwargs": arguments, "namespace": None},
            depends_on={"macros": [], "nodes": parents},
        )
        if self.version >= 9:
            node["attached_node"] = None if is_source else tested["unique_id"]
        return node

    def exposure(self, name, *unique_ids, **fields):
        fields = {"depends_on": {"nodes": list(unique_ids)}} | fields
        return self._node("exposure", name, f"exposure.shop.{name}", fields)

    def build(self, node, columns, **place):
        """Lists a table in the catalog. A dict gives each column's type."""
        if isinstance(columns, str):
            columns = (columns.upper() if self.adapter == "snowflake" else columns).split()
        types = columns if isinstance(columns, dict) else dict.fromkeys(columns, "TEXT")
        name = node.get("identifier") or node["alias"]
        about = {"database": node["database"], "schema": node["schema"], "name": name} | place
        if self.adapter == "snowflake":
            about = {key: value.upper() for key, value in about.items()}
        self.catalog["sources" if "identifier" in node else "nodes"][node["unique_id"]] = {
            "metadata": about | {"type": "BASE TABLE", "comment": None, "owner": None},
            "columns": {
                name: {"name": name, "type": type, "index": index, "comment": None}
                for index, (name, type) in enumerate(types.items(), 1)
            },
            "stats": {},
        }

    def write(self):
        url = "https://schemas.getdbt.com/dbt"
        about = {"dbt_schema_version": f"{url}/manifest/v{self.version}.json"}
        manifest = {"metadata": about | {"adapter_type": self.adapter}, **self.sections}
        if self.version < 9:
            manifest.pop("groups", None)
        catalog = {"metadata": {"dbt_schema_version": f"{url}/catalog/v1.json"}, **self.catalog}
        self.manifest_path.write_text(json.dumps(manifest))
        self.catalog_path.write_text(json.dumps(catalog))

    def read(self, cache_path=None, earlier_sql=None):
        """The project's lineage, once it has passed the checks that every graph must."""
        self.write()
        catalog = read_catalog(self.catalog_path)
        read = read_project(read_manifest(self.manifest_path), catalog, cache_path, earlier_sql)
        check_graph(read.graph, catalog)
        return Lineage(read.graph, read.sql)

    def _node(self, kind, name, unique_id, fields):
        node = {
            "resource_type": kind,
            "name": name,
            "unique_id": unique_id,
            "package_name": "shop",
            "original_file_path": f"models/{name}.sql",
            "database": "db",
            "schema": "main",
            "description": "",
            "columns": {},
            "meta": {},
            "tags": [],
            "config": {},
        } | fields
        section = {"source": "sources", "exposure": "exposures"}.get(kind, "nodes")
        self.sections[section][unique_id] = node
        return node

    def _table(self, kind, name, unique_id, built, fields):
        node = self._by_name[name] = self._node(kind, name, unique_id, fields)
        parts = (node["database"], node["schema"], node.get("identifier") or node["alias"])
        node["relation_name"] = ".".join(filter(None, parts))
        if built is not None:
            self.build(node, built)
        return node

    def _compile(self, node, sql, fields):
        """With no SQL, the node is as `dbt parse` leaves it."""
        parents = [self._by_name[name] for name in _REF.findall(sql or "") if name != "this"]
        ids = list(dict.fromkeys(parent["unique_id"] for parent in parents))
        node |= {"language": "sql", "raw_code": sql or "...", "depends_on": {"nodes": ids}}
        if sql is not None:
            body = _REF.sub(lambda ref: self._name_of(node, ref[1]), sql)
            ctes = {}
            for parent in parents:
                if parent["relation_name"] is None:
                    ctes |= {cte["id"]: cte["sql"] for cte in parent["extra_ctes"]}
                    ctes[parent["unique_id"]] = (
                        f" __dbt__cte__{parent['alias']} as (\n{parent['_body']}\n)"
                    )
            node |= {
                "compiled": True,
                "_body": body,
                "compiled_code": f"with{', '.join(ctes.values())} {body}" if ctes else body,
                "extra_ctes": [{"id": id, "sql": text} for id, text in ctes.items()],
            }
        node |= fields
        return node

    def _name_of(self, node, name):
        table = node if name == "this" else self._by_name[name]
        return table["relation_name"] or f"__dbt__cte__{table['alias']}"


class Lineage:
    """A graph, with `db.main.` and `db.raw.` left off its ids."""

    def __init__(self, graph, sql=None):
        self.graph, self.sql = graph, sql

    def into(self, target):
        """As "source role", the edges into a column or a table."""
        edges = self.graph.edges
        return sorted(f"{short(e.from_id)} {e.role}" for e in edges if short(e.to_id) == target)

    def columns(self, table):
        """Each column's status, by the last part of its id."""
        columns = (c for c in self.graph.columns.values() if short(c.table_id) == table)
        return {c.column_id[len(c.table_id) + 1 :]: str(c.status) for c in columns}

    def column(self, id):
        return next(c for c in self.graph.columns.values() if short(c.column_id) == id)

    def table(self, id):
        return next(t for t in self.graph.tables.values() if short(t.table_id) == id)

    def reads(self, reader):
        return sorted(short(read) for read, by in self.graph.dependencies if short(by) == reader)

    def gaps(self, subject):
        return " | ".join(reason for id, reason in self.graph.gaps if short(id) == subject)


def short(id):
    return re.sub(r"^db\.(main|raw)\.|^(test|exposure)://shop/", "", id)


def check_graph(graph, catalog):
    """Nothing dangles, nothing is there twice, and no model's column is silently absent."""
    ids = graph.tables.keys() | graph.columns.keys()
    for from_id, to_id, *_ in (*graph.edges, *graph.dependencies):
        assert from_id in ids and to_id in ids, (from_id, to_id)
    assert {gap.subject_id for gap in graph.gaps} <= ids
    assert len({edge[:3] for edge in graph.edges}) == len(graph.edges)
    assert len(set(graph.dependencies)) == len(graph.dependencies)

    fed, with_gap = {e.to_id for e in graph.edges}, {gap.subject_id for gap in graph.gaps}
    built = {id for id, t in graph.tables.items() if t.kind in (Kind.MODEL, Kind.SNAPSHOT)}
    for id, column in graph.columns.items():
        assert column.table_id in graph.tables
        if column.table_id in built:
            expected = Status.TRACED if id in fed else Status.CONSTANT
            assert column.status == (Status.GAP if id in with_gap else expected), id
    assert built <= with_gap | {column.table_id for column in graph.columns.values()}
    names = {(column.table_id, column.name) for column in graph.columns.values()}
    for id in built & catalog.keys():
        if graph.tables[id].materialization != "ephemeral":
            assert {(id, column.name) for column in catalog[id].columns} <= names
