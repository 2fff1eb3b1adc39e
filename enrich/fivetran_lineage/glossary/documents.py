"""Splits a team's Markdown and text files into passages."""

import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from fivetran_lineage.glossary.model import Passage
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text

_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".rst")
#: In characters. Two passages for each column must fit a prompt.
_LONGEST = 700
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
#: dbt's docs blocks are sections too.
_HEADING = re.compile(r"#{1,6}\s+(.*\S)\s*|\{%-?\s*docs\s+(\w+)\s*-?%\}\s*")
_END_OF_BLOCK = re.compile(r"\{%-?\s*enddocs\s*-?%\}")
_FENCE = ("```", "~~~")


def read_passages(paths: Iterable[Path], project_dir: Path, warnings: list[str]) -> list[Passage]:
    passages: list[Passage] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no {path}. Correct `glossary.docs` in lineage.yml.")
        files = _files_in(path) if path.is_dir() else [path]
        if not files:
            warnings.append(f"{path} holds no Markdown or text files.")
        for file in files:
            try:
                passages += split_document(_source(file, project_dir), read_text(file))
            except InputError as error:
                warnings.append(f"{error} It is left out of the docs.")
    return list(dict.fromkeys(passages))


def split_document(source: str, text: str) -> Iterator[Passage]:
    text = _FRONT_MATTER.sub("", "\n".join(text.replace("\0", "").splitlines()))
    for title, lines in _sections(_END_OF_BLOCK.sub("", _COMMENT.sub("", text))):
        for body in _packed(lines):
            yield Passage(f"{source}#{title}" if title else source, body)


def _files_in(folder: Path) -> list[Path]:
    files = (
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )
    return sorted(files, key=Path.as_posix)


def _source(file: Path, project_dir: Path) -> str:
    """The same on every machine, since it goes into prompts and their cache keys."""
    try:
        return Path(os.path.relpath(file, project_dir)).as_posix()
    except ValueError:  # It is on another of Windows's drives.
        return file.name


def _sections(text: str) -> Iterator[tuple[str, list[str]]]:
    title, in_code = "", False
    lines: list[str] = []
    for line in text.split("\n"):
        in_code ^= line.lstrip().startswith(_FENCE)
        if not in_code and (heading := _HEADING.fullmatch(line)):
            yield title, lines
            title, lines = (heading[1] or heading[2]).rstrip("# ")[:120], []
        else:
            lines.append(line.rstrip())
    yield title, lines


def _packed(lines: list[str]) -> Iterator[str]:
    """Whole paragraphs where they fit, and otherwise whole lines."""
    body = ""
    for paragraph in re.split(r"\n{2,}", "\n".join(lines).strip()):
        pieces = [paragraph]
        if len(paragraph) > _LONGEST:
            pieces = [p for line in paragraph.split("\n") for p in textwrap.wrap(line, _LONGEST)]
        for number, piece in enumerate(pieces):
            longer = body + ("\n" if number else "\n\n") + piece
            if body and len(longer) > _LONGEST:
                yield body
            body = longer if body and len(longer) <= _LONGEST else piece
    if body:
        yield body
