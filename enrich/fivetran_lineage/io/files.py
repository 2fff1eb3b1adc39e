"""Reading the files that people save, whichever editor saved them."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from fivetran_lineage.io.errors import InputError

NOT_UNICODE = (
    "its encoding is not UTF-8 or UTF-16, and an older one such as Windows-1252 cannot be "
    'recognised reliably. Save it as UTF-8, which in Excel is "CSV UTF-8".'
)
#: In YAML that is pasted from a web page, these may hold no-break spaces.
_LAYOUT = re.compile(r"^[ \xa0-]+|:\xa0+", re.MULTILINE)


def read_bytes(path: Path, most: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    return text_of(read_bytes(path), str(path))


def text_of(data: bytes, name: str) -> str:
    """Bytes do not say which code page they are in, and any guess garbles some short texts."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: {NOT_UNICODE}") from None
    if "\0" in text[:4096]:
        raise InputError(f"{name} is not a text file. Save it as UTF-8 text.")
    # With the old Mac line ends, the first comment would run to the end of the file.
    return text if "\n" in text else text.replace("\r", "\n")


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    write_bytes(path, text.encode(encoding))


def write_bytes(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def write_cache(path: Path, data: bytes) -> None:
    """Whole or not at all. A folder that cannot be written only costs time."""
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    with suppress(OSError):
        draft.write_bytes(data)
        draft.replace(path)
    with suppress(OSError):
        draft.unlink(missing_ok=True)


def stamp(*paths: Path) -> list[tuple[int, int] | None]:
    """It differs once one of these files has changed."""
    found: list[tuple[int, int] | None] = [None] * len(paths)
    for n, path in enumerate(paths):
        with suppress(OSError):
            stat = path.stat()
            found[n] = (stat.st_mtime_ns, stat.st_size)
    return found


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path} is not valid JSON at {where}: {error.msg}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be read.") from None


def read_yaml(path: Path) -> dict[Any, Any]:
    """Another tool's file, as that tool reads it."""
    return _mapping(path, read_text(path))


def read_our_yaml(path: Path) -> dict[Any, Any]:
    """YAML keeps only the last of two equal keys, which would drop entries without a word."""
    text = _LAYOUT.sub(lambda found: found[0].replace("\xa0", " "), read_text(path))
    content = _mapping(path, text)
    if problem := _repeated_key(text):
        raise InputError(f"{path}: {problem}")
    return content


def _mapping(path: Path, text: str) -> dict[Any, Any]:
    import yaml

    try:
        content = yaml.safe_load(text)
    except yaml.YAMLError as error:
        # The parser's own message quotes the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it holds a control character"
        raise InputError(f"{path} is not valid YAML{where}: {problem}.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} has a date, number or nesting that cannot be read.") from None
    if content is not None and not isinstance(content, dict):
        raise InputError(f"{path} must hold `key: value` lines.")
    return content or {}


def _repeated_key(text: str) -> str | None:
    import yaml

    nodes = [yaml.compose(text, yaml.SafeLoader)]
    visited = set()
    while nodes:
        node = nodes.pop()
        if not isinstance(node, yaml.CollectionNode) or id(node) in visited:
            continue
        visited.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
            continue
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                line = key.start_mark.line + 1
                return f"`{key.value}` is set a second time at line {line}. Merge the two."
            seen.add(key.value)
            nodes.append(value)
    return None


def bundled_root() -> Path:
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "bundle"
    return in_wheel if in_wheel.is_dir() else package.parents[1]
