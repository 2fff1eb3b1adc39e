"""`lineage publish`, and what `lineage run` sends."""

from collections.abc import Collection
from importlib import import_module

from fivetran_lineage.integrations.publisher import PublishContext, Publisher, PublishReport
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
    publisher = publisher_for(target, _context(workspace, may_retire))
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
        context = _context(workspace, may_retire=False)
        for name in names:
            try:
                reports[name] = publisher_for(name, context).publish()
            except InputError as error:
                hint = "" if targets else f" `{section}.targets` limits sending to some targets."
                reports[name] = PublishReport(errors=[f"{error}{hint}"])
    return reports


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
