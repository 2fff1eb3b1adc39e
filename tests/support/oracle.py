"""Makes every test a check of the skipping: each step is followed by one that skips nothing."""

from fivetran_lineage.pipeline.apply import job as applying
from fivetran_lineage.pipeline.sync import job as syncing


def compare_with_full_derivation(monkeypatch):
    sync, apply = syncing._Sync.save, applying.apply

    def sync_twice(run, retired):
        report = sync(run, retired)
        if report and not run._everything:
            again = syncing._Sync(run._workspace, True, [])
            vars(again).update(vars(run), _everything=True)
            again._before = syncing.last_sync(run._workspace.store)
            update, changed = again._update, set()

            def noted(*given):
                graph = update(*given)
                changed.update(run._workspace.store.changed)
                return graph

            again._update = noted
            sync(again, ())
            assert not changed, f"Skipping left the store behind in {sorted(changed)}."
        return report

    def apply_twice(workspace, dry_run, use_cache, outdated=()):
        report = apply(workspace, dry_run, use_cache, outdated)
        if not dry_run and not report.failures:
            again = apply(workspace, True, False)
            assert not again.statements, f"Skipping left this undone: {again.statements}"
        return report

    monkeypatch.setattr(syncing._Sync, "save", sync_twice)
    monkeypatch.setattr(applying, "apply", apply_twice)
