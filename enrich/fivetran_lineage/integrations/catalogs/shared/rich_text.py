"""Descriptions for the catalogs that keep them as HTML."""

from html import escape

from fivetran_lineage.glossary.term_files import plain
from fivetran_lineage.sql.secrets.striking import is_as_recorded

THEIRS = "someone else wrote its text"


def as_html(text: str) -> str:
    return "".join(f"<p>{escape(part, quote=False)}</p>" for part in text.split("\n\n"))


def is_ours(held: str | None, *sent: str | None) -> bool:
    """By its words, since a catalog tidies the markup. An image is somebody's work too."""
    words = plain(held or "")
    is_known = not words or any(is_as_recorded(words, plain(each or "")) for each in sent)
    return is_known and "<img" not in (held or "")
