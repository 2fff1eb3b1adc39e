"""Reads the public surface off the real thing, as the lines of surface.txt."""

import ast
import asyncio
import json
import re
from typing import Literal, get_args, get_origin

import click
from fivetran_lineage.analysis.questions.mcp_server import mcp_server
from fivetran_lineage.pipeline.apply.tags import MEANINGS
from fivetran_lineage.settings.file import Settings
from pydantic import BaseModel

from tests.compatibility.frozen import CUSTOMERS, PEOPLE, REVENUE
from tests.support.cli import command_tree
from tests.support.dbt_project import REPOSITORY
from tests.support.portal import app_of, client_of
from tests.support.shop import STORE

#: Each command, with whatever gives its JSON another shape, and then arguments that fill its lists.
_COMMANDS = [
    ("doctor", ""),
    ("run", ""),
    ("sync", ""),
    ("describe", ""),
    ("describe --dry-run", ""),
    ("apply", ""),
    ("apply --yaml", "--dry-run"),
    ("trace", "ledger.total"),
    ("impact", "orders.amount"),
    ("diagnose", "revenue.total"),
    ("ask", "where does revenue.total come from"),
    ("explain", "query.sql --schema schema.json --retype d.s.t.a=int"),
    ("edges", ""),
    ("check", ""),
    ("report", "gdpr"),
    ("audit", ""),
    ("ingest", "manual edges.yml"),
    ("ingest --dry-run", "manual edges.yml"),
    ("publish", "datahub --dry-run"),
    ("site", ""),
    ("review list", ""),
    ("review export", "queue.csv"),
    ("review import", "queue.csv"),
    ("review pii", "people.tier none"),
    ("review edit", "{id} --text New"),
    ("review reject", "{id}"),
    ("review approve", "{id}"),
    ("review discard", "--all"),
    ("review history", ""),
    ("review undo", "{id}"),
]
#: Objects whose keys are data, or a vendor's, or a drawing.
_OPAQUE = re.compile(
    r"\b(body|diagram|failures|left_out|(un)?matched_(columns|tables)|not_shown|owners"
    r"|schema_changes|skipped_connections|types)$"
)
#: Promised, though the OpenAPI document leaves them out.
_PAGES = ("/", "/api/openapi.json", "/auth/callback")
#: Vendors' own constants, which look like variables.
_NOT_VARIABLES = {
    "AMAZON_REDSHIFT",
    "NODE_LIMIT_EXCEEDED",
    "TIME_LIMIT_EXCEEDED",
    "FIELD_SET",
    "GOOGLE_BIGQUERY",
    "MICROSOFT_SQL_SERVER",
    "POWER_BI",
}
_READS_VARIABLES = re.compile(
    r"\"LINEAGE_|read_(variable|url|secure_url)|secret_variable|\brequired\("
)


def commands():
    for path, command in command_tree().items():
        name = " ".join(("command lineage", *path))
        yield name
        for parameter in command.params:
            is_option = isinstance(parameter, click.Option)
            takes = "" if not is_option or parameter.is_flag else " VALUE"
            names = (
                parameter.opts if is_option else [f"<{parameter.human_readable_name.strip('[].')}>"]
            )
            yield from (f"{name} {each}{takes}" for each in names)
            for choice in getattr(parameter.type, "choices", ()):
                yield f"{name} {names[0]} = {choice}"


def settings(annotation=Settings, path=""):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            key = f"{path}.{field.alias or name}".lstrip(".")
            yield f"setting {key}"
            yield from settings(field.annotation, key)
    elif get_origin(annotation) is Literal:
        yield from (f"setting {path} = {choice}" for choice in get_args(annotation))
    else:
        step = {dict: ".*", tuple: "[]"}.get(get_origin(annotation), "")
        for argument in get_args(annotation):
            yield from settings(argument, path + step)


def variables():
    """The names in capitals, in each module that reads the environment."""
    for path in (REPOSITORY / "enrich").rglob("*.py"):
        if _READS_VARIABLES.search(text := path.read_text(encoding="utf-8")):
            for node in ast.walk(ast.parse(text)):
                value = node.value if isinstance(node, ast.Constant) else None
                if (
                    isinstance(value, str)
                    and re.fullmatch(r"[A-Z][A-Z0-9]+(_[A-Z]*)+", value)
                    and value not in _NOT_VARIABLES
                ):
                    yield f"variable {value}{'*' if value.endswith('_') else ''}"


def mcp_tools():
    for tool in asyncio.run(mcp_server(lambda: None).list_tools()):
        yield f"mcp {tool.name}"
        yield from (f"mcp {tool.name} {name}" for name in tool.input_schema["properties"])


def dbt_package(shop):
    manifest = json.loads((shop.root / "target/manifest.json").read_text())
    for node in manifest["nodes"].values():
        if node["package_name"] == "fivetran_lineage" and node.get("access") == "public":
            for name, type, *_ in shop.values(f"describe {node['relation_name']}"):
                yield f"model {node['name']} {name} {type.lower()}"
    for macro in manifest["macros"].values():
        if macro["package_name"] == "fivetran_lineage" and macro["description"]:
            yield f"macro {macro['name']}"
    for path in (*REPOSITORY.glob("macros/**/*.sql"), *REPOSITORY.glob("models/**/*.*")):
        yield from (f"var {name}" for name in re.findall(r"\bvar\(['\"](\w+)", path.read_text()))
    for name, type, *_ in shop.values(f"describe {STORE}.decisions"):
        yield f"table decisions {name} {type.lower()}"
    yield from (f"tag {name}" for name in MEANINGS)
    yield from (f"prompt {path.name}" for path in REPOSITORY.glob("prompts/*.md"))


def outputs(shop):
    """Run it in the project's folder."""
    shop.write(
        "query.sql", "select upper(a) as x, b from d.s.t, d.s.u where a = null; select * from q"
    )
    shop.write("schema.json", '{"d.s.t": {"a": "text"}, "d.s.u": {"b": "int"}}')
    steps = {}
    for name, arguments in _COMMANDS:
        words = arguments.format(id=shop.text(f"{REVENUE}.total")["description_id"]).split()
        code = int(name == "check")  # The project breaks a policy.
        document = shop.lineage(*name.split(), *words, "--format", "json", code=code).json
        if name == "run":  # The keys within are those of its steps.
            steps, document = document, dict.fromkeys(document)
        elif steps.get(name):
            assert set(steps[name]) == set(document), f"`run` and `{name}` give other keys."
        yield from (f"json {name}: {key}" for key in _keys(document))
    yield from (f"sheet {name}" for name in _first_line(shop.root / "queue.csv").split(","))


def _first_line(path):
    return path.read_text(encoding="utf-8-sig").splitlines()[0]


def routes(shop):
    app = app_of(shop.root)
    client, document = client_of(app), app.openapi()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield (name := f"route {method.upper()} {path}")
            yield from (
                f"{name} ?{p['name']}"
                for p in operation.get("parameters", ())
                if p["in"] == "query"
            )
            yield from (
                f"{name} takes {key}" for key in _fields(operation.get("requestBody"), document)
            )
    yield from (
        f"route GET {path}" for path in _PAGES if client.get(path).text != client.get("/none").text
    )

    id = shop.text(f"{CUSTOMERS}.tier")["description_id"]
    note = {"action": "note", "to_id": PEOPLE, "reason": "Read it."}
    bodies = {
        "/api/ask": {"question": "where does revenue.total come from"},
        "/api/decisions": {"decisions": [{"description_id": id, "decision": "approve"}]},
        "/api/remarks": note,
        "/api/undo": {"id": id},
        "/api/marks": {"column_id": f"{PEOPLE}.tier", "pii_class": "name"},
    }
    queries = [
        "search?q=total",
        "trace?id=ledger.total",
        "trace?id=revenue.total",
        "trace?id=main.revenue",
    ]
    queries += [
        "impact?id=orders.amount",
        "pii",
        "freshness",
        "cost",
        "reviews",
        "history",
        "orphans",
        "remarks",
        "me",
        "runs",
    ]
    replies = [client.get(f"/api/{query}") for query in queries] + [client.get("/health")]
    for reply in replies + [client.post(path, json=body) for path, body in bodies.items()]:
        name = f"route {reply.request.method} {reply.url.path}"
        yield from (f"{name} gives {key}" for key in _keys(reply.raise_for_status().json()))


def _fields(schema, document, path=""):
    """The keys of a request's body, from its JSON Schema."""
    if not schema:
        return
    if "content" in schema:
        yield from _fields(schema["content"]["application/json"]["schema"], document)
    if "$ref" in schema:
        named = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        yield from _fields(named, document, path)
    yield from _fields(schema.get("items"), document, f"{path}[]")
    for name, inner in schema.get("properties", {}).items():
        yield (key := f"{path}.{name}".lstrip("."))
        yield from _fields(inner, document, key)


def _keys(value, path=""):
    if isinstance(value, list) and not path.endswith("body"):
        for item in value:
            yield from _keys(item, f"{path}[]")
    elif isinstance(value, dict) and not _OPAQUE.search(path):
        for name, inner in value.items():
            yield (key := f"{path}.{name}".lstrip("."))
            yield from _keys(inner, key)


def exit_codes(shop):
    cases = {
        0: ("done", "audit"),
        1: ("findings, or a failure", "impact orders.amount --fail-on breaks"),
        2: ("bad usage, input or configuration", "trace no.such_column"),
    }
    for code, (meaning, command) in cases.items():
        shop.lineage(*command.split(), code=code)
        yield f"exit {code} {meaning}"


def whole_surface(shop):
    parts = (commands(), settings(), variables(), mcp_tools(), dbt_package(shop), exit_codes(shop))
    return {line for part in (*parts, routes(shop), outputs(shop)) for line in part}
