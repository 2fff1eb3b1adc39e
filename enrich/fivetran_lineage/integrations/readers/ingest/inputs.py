"""Opens other systems' files, none of which is trusted."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_bytes, text_of
from fivetran_lineage.io.responses import WRONG_SHAPE
from fivetran_lineage.settings.ingest import IngestSource

#: The most that is read from one archive, or parsed as one XML document.
MAX_BYTES = 256 * 2**20
_DECLARATION = re.compile(r"""\A\s*<\?xml[^>]*\?>""")
_ENCODING = re.compile(rb"""\A<\?xml[^>]*encoding=["']([\w-]+)""")
_LOOKS = (
    (r"\APK\x03\x04", "a zip archive"),
    (r"\A\x1f\x8b", "a gzip archive"),
    (r"\A%PDF", "a PDF"),
    (r"\APAR1", "a Parquet file"),
    (r"\A\W*<(?:!doctype )?html", "a web page"),
    (r"<workbook\b|<datasource\b", "a Tableau file (`tableau`)"),
    (r"<powermart\b", "a PowerCenter export (`informatica`)"),
    (r"<talendfile:ProcessType", "a Talend job (`talend`)"),
    (r"\A\W*<[?!\w]", "XML"),
    (r'"eventTime"', "OpenLineage events (`openlineage`)"),
    (r'"embeddedDatasources"|"workbooksConnection"', "a reply of Tableau's API (`tableau`)"),
    (r'"compatibilityLevel"|"workspaces"', "a Power BI file (`powerbi`)"),
    (r'"syncCatalog"|"connectionId"', "Airbyte's connections (`airbyte`)"),
    (r'"dbt_schema_version"', "one of dbt's artifacts"),
    (r"\bquery_?(?:text|txt)\b", "a query log (`query-log`)"),
    (r"\A\W*[\[{]", "JSON"),
    (r"(?m)^\s*(?:create|select|insert|with|merge)\s", "SQL (`sql`)"),
    (r"\A[^\n]+[,;\t|][^\n]+\n", "CSV"),
    (r"[\x01-\x08]", "a binary file"),
    (r"\S", "plain text"),
)


def bare_start(data: bytes) -> bytes:
    """A file's first bytes as ASCII, in UTF-8 or UTF-16, without a byte-order mark or spaces."""
    return data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def refuse(path: Path, wanted: str) -> NoReturn:
    """For the wrong kind of file."""
    head = bare_start(read_bytes(path, 8192)).decode("latin-1")
    looks = next((what for sign, what in _LOOKS if re.search(sign, head, re.IGNORECASE)), None)
    found = f"It looks like {looks}." if looks else "It is empty."
    raise InputError(f"{path} is not {wanted}. {found}")


def files_of(source: IngestSource, *suffixes: str) -> list[Path]:
    """The file that was named, whatever its suffix, or those anywhere within the folder."""
    path, wanted = source.path, " or ".join(suffixes)
    if not path:
        raise InputError(f"`{source.kind}` needs a path: a {wanted} file, or a folder of them.")
    if not path.is_dir():
        return [path]
    found = sorted(
        each
        for each in path.rglob("*")
        if each.name.lower().endswith(suffixes)
        and each.is_file()
        and not any(part.startswith(".") for part in each.relative_to(path).parts)
    )
    if not found:
        raise InputError(f"{path} holds no {wanted} file.")
    return found


@contextmanager
def on_its_own(flows: Flows, path: Path) -> Iterator[None]:
    """One bad file of a folder costs that file only."""
    try:
        yield
    except InputError as error:
        flows.faults.append(str(error))
    except RecursionError:
        flows.faults.append(f"{path} is nested too deeply to be read.")
    except WRONG_SHAPE as error:
        flows.faults.append(f"{path} has a shape that its format does not allow ({error!r}).")


def parse_xml(path: Path, wanted: str, data: bytes | None = None) -> Element:
    """A DTD may be named, but is never fetched, and an entity is refused."""
    data = read_bytes(path, MAX_BYTES + 1) if data is None else data
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB. Export less at a time.")
    if not bare_start(data[:8192]).startswith(b"<"):
        refuse(path, wanted)
    text = _DECLARATION.sub("", _xml_text(path, data))
    try:
        root: Element = ElementTree.fromstring(text.strip())
    except DefusedXmlException:
        raise InputError(
            f"{path} declares XML entities, which are not read. Remove them."
        ) from None
    except ParseError as error:
        raise InputError(f"{path} is cut short or damaged ({error}). Export it again.") from None
    return root


def _xml_text(path: Path, data: bytes) -> str:
    """An editor may have saved it as Unicode, and left another encoding in its declaration."""
    try:
        return text_of(data, str(path))
    except InputError:
        with suppress(UnicodeError, LookupError):
            if declared := _ENCODING.match(data):
                return data.decode(declared[1].decode())
        raise


def unzip(path: Path, *suffixes: str) -> dict[str, bytes]:
    """The members that end so, by name. Nothing is written to disk."""
    found, room = {}, MAX_BYTES
    try:
        with zipfile.ZipFile(path) as archive:
            # macOS adds a hidden twin of each file.
            names = (each for each in archive.namelist() if "/._" not in f"/{each}")
            for name in (each for each in names if each.lower().endswith(suffixes)):
                with archive.open(name) as member:
                    found[name] = member.read(room + 1)
                if (room := room - len(found[name])) < 0:
                    raise InputError(f"{path} unpacks to over {MAX_BYTES >> 20} MB of definitions.")
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        raise InputError(f"{path} is cut short, locked or damaged. Export it again.") from None
    return found
