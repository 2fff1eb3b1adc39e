"""The instructions for each task. They never hold a user's text, which travels apart, as JSON."""

import re
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import bundled_root, read_text

_VERSION_LINE = re.compile(r"\A\s*<!--\s*(?:version:)?\s*(.*?)\s*-->\s*")


class Prompt(NamedTuple):
    text: str
    #: For the audit log. The hash tells edits apart whose author left the version as it was.
    version: str


def read_prompts(overrides: Path | None) -> dict[str, Prompt]:
    """Each task's prompt, by the task's name."""
    files = {path.stem: path for path in (bundled_root() / "prompts").glob("*.md")}
    if overrides:
        if not overrides.is_dir():
            raise InputError(f"`llm.prompts_dir` names {overrides}, which is not a folder.")
        files |= {path.stem: path for path in overrides.glob("*.md") if path.stem in files}
    return {task: _prompt(task, read_text(path)) for task, path in files.items()}


def _prompt(task: str, source: str) -> Prompt:
    # A checkout on Windows must give the same hash, or each text is paid for again.
    source = source.replace("\r\n", "\n")
    line = _VERSION_LINE.match(source)
    text = source[line.end() :] if line else source
    return Prompt(text, f"{task}/{line[1] if line else 'custom'}/{digest(text)[:8]}")
