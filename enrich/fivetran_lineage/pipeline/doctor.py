"""`lineage doctor`: checks the set-up from the project to the LLM, and changes nothing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from fivetran_lineage.dbt.compiling import uncompiled
from fivetran_lineage.dbt.layout import platform_source
from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.llm.endpoint import chosen_llm
from fivetran_lineage.pipeline.apply.tags import MEANINGS
from fivetran_lineage.pipeline.describe.job import check_glossary
from fivetran_lineage.pipeline.sync.fivetran import (
    has_evidence,
    open_api,
    platform_tables,
    without_connector,
)
from fivetran_lineage.store.versions import FORMAT
from fivetran_lineage.warehouses.base import Unsupported
from fivetran_lineage.warehouses.bigquery import grants as bigquery_grants
from fivetran_lineage.warehouses.databricks.grants import grant_script
from fivetran_lineage.warehouses.snowflake.role import Used, role_script
from fivetran_lineage.workspace.workspace import Workspace

OK, WARNING, FAULT, SKIPPED = "ok", "warning", "fault", "skipped"
Verdict = tuple[str, str]
#: A name, the checks that must pass first, and the check.
_Step = tuple[str, tuple[str, ...], Callable[[Workspace], Verdict]]


#: It goes with the real prompt and schema, and holds nothing of the project.
_TRIAL: dict[str, dict[str, object]] = {
    "context": {
        "table": "orders",
        "kind": "model",
        "sql": "select price * count as total from items",
    },
    "items": {"the-table": {"columns": ["total"]}, "total": {"column": "total"}},
}


class Check(NamedTuple):
    name: str
    status: str
    message: str


def diagnose_setup(workspace: Workspace) -> Iterator[Check]:
    failed: set[str] = set()
    for name, needs, check in _checks(workspace):
        if blockers := [need for need in needs if need in failed]:
            status, message = (
                SKIPPED,
                (f"This cannot be checked until the {blockers[0]} check passes."),
            )
        else:
            try:
                status, message = check(workspace)
            except LineageError as error:
                status, message = FAULT, str(error)
        if status in (FAULT, SKIPPED):
            failed.add(name)
        yield Check(name, status, message)


def least_privilege_role(workspace: Workspace) -> list[str]:
    """SQL that makes a role for `lineage`. It needs no connection, since that may be the fault."""
    if _type(workspace) not in ("snowflake", "bigquery", "databricks"):
        return []
    try:
        manifest, home = workspace.manifest, workspace.layout.schema
    except LineageError:
        return []
    sources = list(manifest.own_nodes("source"))
    described = [
        *manifest.users_nodes("source", "seed", "model", "snapshot"),
        platform_source(manifest),
    ]
    models = list(manifest.own_nodes("model"))
    refilled = (
        node
        for node in models
        if workspace.layout.models[node.name].reads_store
        and node.config.get("materialized") != "view"
    )
    used = Used(
        store=_names(node for node in sources if node.schema == home)[0],
        models=_names(models),
        refilled=_names(refilled),
        described=_names(described),
    )
    if _type(workspace) == "bigquery":
        return bigquery_grants.grant_script(used)
    if _type(workspace) == "databricks":
        return grant_script(used)
    settings = workspace.target.settings
    return role_script(used, MEANINGS, settings.get("warehouse"), settings.get("role"))


def _names(nodes: Iterable[Node]) -> list[str]:
    """An ephemeral model has none."""
    return [name for node in nodes if (name := node.raw.get("relation_name"))]


def _type(workspace: Workspace) -> str | None:
    try:
        return workspace.target.type
    except LineageError:
        return None


def _checks(workspace: Workspace) -> list[_Step]:
    return [step for step in _CHECKS if step[0] != "tags" or _type(workspace) == "snowflake"]


def _settings(workspace: Workspace) -> Verdict:
    check_glossary(workspace)
    sections = sorted(workspace.settings.model_fields_set)
    return OK, f"lineage.yml sets {', '.join(sections)}." if sections else "Defaults."


def _profile(workspace: Workspace) -> Verdict:
    target = workspace.target
    return OK, f"Profile {target.profile}, target {target.name}, on {target.type}."


def _manifest(workspace: Workspace) -> Verdict:
    models = len(list(workspace.manifest.users_nodes("model", "snapshot")))
    missing = len(uncompiled(workspace.manifest))
    note = f" `lineage sync` will compile {missing} of them." if missing else ""
    return OK, f"{models} models and snapshots.{note}"


def _package(workspace: Workspace) -> Verdict:
    return OK, f"fivetran_lineage has {len(workspace.layout.models)} models here."


def _warehouse(workspace: Workspace) -> Verdict:
    workspace.warehouse.query("select 1")
    return OK, "Connected."


def _store(workspace: Workspace) -> Verdict:
    store, layout = workspace.store, workspace.layout
    for name in ("lineage__fivetran_edges", "lineage__descriptions"):
        store.relation(name)
    if tables := store.materialized_models():
        return WARNING, (
            f"Your project builds {len(tables)} of the package's views as tables, so each command "
            "has to refill them. Under `models:`, add `fivetran_lineage: "
            "{store: {+materialized: view}}`."
        )
    synced = store.select("last_sync", ["synced_on"])
    when = f"Last synced on {synced[0][0]}." if synced else "It is empty: run `lineage run`."
    return OK, f"{layout.database}.{layout.schema}, format {FORMAT}. {when}"


def _tags(workspace: Workspace) -> Verdict:
    home = workspace.store.relation("tags")
    tags = workspace.warehouse.object_tags(home.database, home.schema)
    try:
        missing = len(tags.creation_statements(MEANINGS)) if tags else 0
    except Unsupported as error:
        return WARNING, f"This account refuses tags, so they are only in lineage__tags: {error}"
    note = f" `lineage apply` will create {missing} of them." if missing else ""
    return OK, f"{len(MEANINGS)} tags, in {home.database}.{home.schema}.{note}"


def _fivetran(workspace: Workspace) -> Verdict:
    if not workspace.settings.fivetran.enabled:
        return OK, "Switched off in lineage.yml."
    if not has_evidence(workspace):
        return WARNING, without_connector(workspace)
    if "column_lineage" not in platform_tables(workspace):
        return WARNING, (
            "There is no column_lineage table, so source columns come from the API or are "
            "inferred. That table needs Fivetran's Enterprise or Business Critical plan."
        )
    counts = ["count(*)", "count(case when link_status = 'dbt_source' then 1 end)"]
    ((landed, read),) = workspace.store.select("lineage__fivetran_edges", counts)
    if not read:
        return WARNING, (
            f"No dbt source reads any of Fivetran's {landed} columns. Run `dbt build`, then "
            "compare the sources' `schema` and `identifier` with lineage__fivetran_edges."
        )
    return OK, f"{landed} landed columns, {read} of them in dbt sources."


def _api(workspace: Workspace) -> Verdict:
    api = open_api(workspace) if workspace.settings.fivetran.enabled else None
    if not api:
        return OK, (
            "Not used. Set FIVETRAN_API_KEY and FIVETRAN_API_SECRET to learn which columns are "
            "hashed, blocked or dropped."
        )

    from fivetran_lineage.fivetran.crawl import explain
    from fivetran_lineage.io.http import HttpError

    with closing(api):
        try:
            api.check_key()
        except HttpError as error:
            return FAULT, explain(error)
    return OK, "Fivetran accepts the key."


def _llm(workspace: Workspace) -> Verdict:
    llm = chosen_llm(workspace.settings.llm, workspace.project.directory)
    if not llm.endpoint:
        return OK, (
            "None is set, so rules write the drafts. To use one, set LINEAGE_MODEL and "
            "OPENAI_API_KEY."
        )

    from fivetran_lineage.llm.client import BadReply, Client, Unavailable

    client = Client(llm.endpoint, llm.settings.model_copy(update={"retries": 0}))
    try:
        reply = client.ask(llm.prompts["describe"].text, _TRIAL, list(_TRIAL["items"]), [])
    except Unavailable as fault:
        return FAULT, f"{llm.endpoint.model} did not answer: {fault}. Check OPENAI_BASE_URL."
    except BadReply as fault:
        return WARNING, f"{llm.endpoint.model} answered, but {fault}. Try another LINEAGE_MODEL."
    if not all(isinstance(reply.get(key), str) and reply[key] for key in _TRIAL["items"]):
        return (
            WARNING,
            f"{llm.endpoint.model} answered, but gave no texts. Try another LINEAGE_MODEL.",
        )
    return OK, f"{llm.endpoint.model} answered, and described a sample table."


_CHECKS: list[_Step] = [
    ("settings", (), _settings),
    ("profile", (), _profile),
    ("manifest", (), _manifest),
    ("package", ("profile", "manifest"), _package),
    ("warehouse", ("profile",), _warehouse),
    ("store", ("package", "warehouse"), _store),
    ("tags", ("store",), _tags),
    ("fivetran", ("settings", "store"), _fivetran),
    ("fivetran api", ("settings",), _api),
    ("llm", ("settings",), _llm),
]
