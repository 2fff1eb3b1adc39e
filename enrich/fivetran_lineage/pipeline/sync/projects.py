"""How a dbt project joins a store that others share, takes tables over from them, and leaves."""

from collections.abc import Collection

from fivetran_lineage.graph.index import grouped
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.wording import count
from fivetran_lineage.store.projects import Projects, StoredProject
from fivetran_lineage.workspace.workspace import Workspace


def join_store(workspace: Workspace, projects: Projects, retired: Collection[str]) -> bool:
    """Returns whether any of the store's projects reads Fivetran."""
    store, name, target = workspace.store, projects.own_name, workspace.target
    known = {row.project: row for row in store.read("projects", StoredProject)}
    schema = target.schema
    own = StoredProject(name, target.name, schema, workspace.settings.fivetran.enabled)
    last = known.get(name, own)
    if last.target_name != own.target_name and last.target_schema.lower() != schema.lower():
        raise InputError(
            f"This store holds the lineage of {name} from the target '{last.target_name}', and "
            f"the target '{target.name}' would overwrite it. Give each target a store of its own, "
            "by setting the var fivetran_lineage_store_schema for one target only."
        )
    for other in retired:
        if other == name or other not in known:
            others = ", ".join(sorted(known.keys() - {name})) or "none"
            raise InputError(
                f"'{other}' is not one of the other projects in this store, which are: {others}. "
                "A project cannot retire itself, so run the command in one that stays."
            )
        projects.retire(other)
        del known[other]
    if known.get(name) != own:
        store.replace("projects", StoredProject, [own], ("project", [name]))
    return any(row.uses_fivetran for row in (known | {name: own}).values())


def take_over(projects: Projects) -> list[str]:
    """A table belongs to the project that built it last. Returns a warning for each other one."""
    own = {id for id, row in projects.own().items() if row.is_built}
    built = (row for row in projects if row.is_built and row.project != projects.own_name)
    warnings = []
    for other, rows in grouped(built, lambda row: row.project).items():
        if not (taken := sorted(row.table_id for row in rows if row.table_id in own)):
            continue
        if len(taken) == len(rows):
            projects.retire(other)
            warnings.append(
                f"This project builds every table that the project {other} built, so it replaces "
                "that project in the store."
            )
        else:
            projects.save(other, taken, (), ())
            warnings.append(
                f"This project builds {count(len(taken), 'table')} that the project {other} "
                f"built, such as {taken[0]}. If both still build such a table, they overwrite "
                "each other, so rename it in one of them."
            )
    return warnings
