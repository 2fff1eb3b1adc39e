"""`lineage publish`, and what `lineage run` sends."""

from collections.abc import Collection
from importlib import import_module

from fivetran_lineage.integrations.publisher import Publisher, PublishReport, Sources
from fivetran_lineage.integrations.registry import MESSENGERS, TARGETS
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.publish.notifier import Notifier
from fivetran_lineage.store.history import Key
from fivetran_lineage.workspace.workspace import Workspace


def publish(
    workspace: Workspace,
    target: str,
    dry_run: bool,
    may_retire: bool,
    outdated: Collection[Key] = (),
) -> PublishReport:
    for key in outdated:
        workspace.records.texts.pop(key, None)
    publisher = publisher_for(target, _sources(workspace, may_retire))
    return publisher.plan() if dry_run else publisher.publish()


def publish_all(workspace: Workspace) -> dict[str, PublishReport]:
    """To each system that lineage.yml names. One that fails stops no other."""
    notifications, catalogs = workspace.settings.notifications, workspace.settings.publish
    # Messengers first, since a resolved ticket approves drafts.
    sections = {
        "notifications": (notifications.targets, list(notifications.messengers())),
        "publish": (catalogs.targets, catalogs.catalogs()),
    }
    reports = {}
    for section, (targets, names) in sections.items():
        if not names or (targets and workspace.target.name not in targets):
            continue
        sources = _sources(workspace, may_retire=False)
        for name in names:
            try:
                reports[name] = publisher_for(name, sources).publish()
            except InputError as error:
                hint = "" if targets else f" `{section}.targets` limits sending to some targets."
                reports[name] = PublishReport(errors=[f"{error}{hint}"])
    return reports


def publisher_for(target: str, sources: Sources) -> Publisher:
    module = import_module(f"fivetran_lineage.integrations.{TARGETS[target]}")
    if target in MESSENGERS:
        return Notifier(sources, target, *module.messenger(sources.settings))
    publisher: Publisher = module.publisher(sources)
    return publisher


def _sources(workspace: Workspace, may_retire: bool) -> Sources:
    return Sources(
        workspace.records, workspace.settings, workspace.project, workspace.target, may_retire
    )
