"""`lineage publish`, and what `lineage run` sends."""

from collections.abc import Collection
from importlib import import_module

from fivetran_lineage.integrations.publisher import PublishContext, Publisher, PublishReport
from fivetran_lineage.integrations.registry import MESSENGERS, TARGETS
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.publish.notifier import Notifier
from fivetran_lineage.store.history import Key
from fivetran_lineage.workspace.production import holding_back, is_production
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
    if not dry_run and not may_send(workspace, target):
        return PublishReport(warnings=[holding_back(workspace, f"sends nothing to {target}")])
    publisher = publisher_for(target, _context(workspace, may_retire))
    return publisher.plan() if dry_run else publisher.publish()


def publish_all(workspace: Workspace) -> tuple[dict[str, PublishReport], list[str]]:
    """To each system that lineage.yml names, also if one fails. Returns those held back, too."""
    notifications, catalogs = workspace.settings.notifications, workspace.settings.publish
    # Messengers first, since a resolved ticket approves drafts.
    sections = (
        (notifications.targets, list(notifications.messengers())),
        (catalogs.targets, catalogs.catalogs()),
    )
    reports, held_back = {}, []
    for targets, names in sections:
        if names and not targets and not is_production(workspace):
            held_back += names
        elif names and workspace.target.name in (targets or [workspace.target.name]):
            context = _context(workspace, may_retire=False)
            for name in names:
                try:
                    reports[name] = publisher_for(name, context).publish()
                except InputError as error:
                    reports[name] = PublishReport(errors=[str(error)])
    return reports, held_back


def may_send(workspace: Workspace, system: str) -> bool:
    settings = workspace.settings
    section = settings.notifications if system in MESSENGERS else settings.publish
    return workspace.target.name in section.targets or is_production(workspace)


def publisher_for(target: str, context: PublishContext) -> Publisher:
    module = import_module(f"fivetran_lineage.integrations.{TARGETS[target]}")
    if target in MESSENGERS:
        return Notifier(context, target, *module.messenger(context.settings))
    publisher: Publisher = module.publisher(context)
    return publisher


def _context(workspace: Workspace, may_retire: bool) -> PublishContext:
    return PublishContext(
        workspace.records, workspace.settings, workspace.project, workspace.target, may_retire
    )
