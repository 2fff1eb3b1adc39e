"""Makes every test a check of the checkpoints.

Where a step would be skipped, it runs all the same, and must then change nothing and report what
the checkpoint would have. So a test of a second run still tests that run.
"""

from dataclasses import asdict

from fivetran_lineage.pipeline.checkpoints import Checkpoint


def distrust_checkpoints(monkeypatch):
    read, save, hits = Checkpoint.report, Checkpoint.save, {}

    def never_skip(checkpoint, inputs):
        if report := read(checkpoint, inputs):
            hits[checkpoint] = report

    def compare(checkpoint, inputs, report):
        if promised := hits.pop(checkpoint, None):
            assert asdict(promised) == asdict(report), "Skipping would have reported otherwise."
            assert read(checkpoint, inputs), "Skipping would have left the store behind."
        save(checkpoint, inputs, report)

    monkeypatch.setattr(Checkpoint, "report", never_skip)
    monkeypatch.setattr(Checkpoint, "save", compare)
