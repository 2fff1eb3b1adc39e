"""Projects of generated models that share one warehouse. No dbt writes their manifests."""

import json
import shutil
from dataclasses import dataclass, field

from tests.support.shop import Shop

CUSTOMERS = "warehouse.shop.customers"
SOURCE_COLUMNS = ["id", "email_address", "tax_id", "data"]


@dataclass
class Model:
    name: str
    #: The model that it reads. None stands for the shop's customers.
    parent: "Model | None"
    #: Each column's name, with a template and the parent's column that fills it in.
    columns: dict[str, tuple[str, str]]
    schema: str = "main"
    where: str = ""
    is_star: bool = False
    description: str = ""
    meta: dict[str, dict] = field(default_factory=dict)

    @property
    def id(self):
        return f"warehouse.{self.schema}.{self.name}"

    @property
    def inputs(self):
        return self.parent.outputs if self.parent else SOURCE_COLUMNS

    @property
    def outputs(self):
        return [*(self.inputs if self.is_star else ()), *self.columns]

    @property
    def sql(self):
        items = [f"{how.format(read)} as {name}" for name, (how, read) in self.columns.items()]
        table = self.parent.id if self.parent else CUSTOMERS
        return f"select {', '.join(['*'] * self.is_star + items)} from {table} {self.where}"


class Team:
    """One project. It meets another's model as a `source`, a cross-project `ref`, or a `stub`."""

    def __init__(self, shop, name="shop", meets="source"):
        self.shop, self.name, self.meets, self.models = shop, name, meets, []
        self.others = []
        self._pristine = (shop.root / "target/manifest.json").read_text()

    def beside(self, root, name, meets="source"):
        """Another project on the same warehouse and the same store."""
        ignored = shutil.ignore_patterns("*.duckdb", "run", "logs")
        shop = Shop.at(shutil.copytree(self.shop.root, root, symlinks=True, ignore=ignored))
        shop.warehouse.symlink_to(self.shop.warehouse)
        shop.configure({"name": name})
        other = Team(shop, name, meets)
        other._pristine, other.others = self._pristine, [self]
        self.others.append(other)
        return other

    def add(self, name, parent=None, **columns):
        typed = {n: how if isinstance(how, tuple) else ("{}", how) for n, how in columns.items()}
        self.models.append(Model(name, parent, typed))
        return self.models[-1]

    def build(self, *models):
        self.shop.execute(
            *(
                f"create schema if not exists {m.schema}; create or replace table {m.id} as {m.sql}"
                for m in models or self.models
            )
        )

    def lineage(self, *arguments, code=0):
        self.write_manifest()
        return self.shop.lineage(*arguments, code=code)

    def write_manifest(self):
        manifest = json.loads(self._pristine)
        manifest["metadata"]["project_name"] = self.name
        for section in ("nodes", "sources", "exposures") if self.name != "shop" else ():
            items = manifest[section].items()
            manifest[section] = {id: x for id, x in items if x["package_name"] != "shop"}
        for model in self.models:
            node = _node(model, "model", self.name)
            node |= {
                "raw_code": model.sql,
                "compiled_code": model.sql,
                "original_file_path": "m.sql",
            }
            node["depends_on"] = {"nodes": [self._read(model.parent, manifest)]}
            manifest["nodes"][node["unique_id"]] = node
        (self.shop.root / "target/manifest.json").write_text(json.dumps(manifest))

    def _read(self, parent, manifest):
        """The unique id by which this project knows a table, which it declares if it must."""
        if any(parent is model for model in self.models):
            return f"model.{self.name}.{parent.name}"
        if not parent and self.name == "shop":
            return "source.shop.app.clients"
        if not parent or self.meets == "source":
            table = parent or Model("customers", None, {}, "shop")
            node = _node(Model(table.name, None, {}, table.schema), "source", self.name)
            manifest["sources"][node["unique_id"]] = node | {"source_name": "theirs"}
            return node["unique_id"]
        node = _node(Model(parent.name, None, {}, parent.schema), "model", self.others[0].name)
        if self.meets == "stub":
            manifest["nodes"][node["unique_id"]] = node
        return node["unique_id"]


def _node(model, kind, project):
    return {
        "resource_type": kind,
        "unique_id": f"{kind}.{project}.{model.name}",
        "package_name": project,
        "name": model.name,
        "database": "warehouse",
        "schema": model.schema,
        "relation_name": model.id,
        "description": model.description,
        "config": {"materialized": "table"} if kind == "model" else {},
        "columns": {name: {"name": name, "meta": meta} for name, meta in model.meta.items()},
    }
