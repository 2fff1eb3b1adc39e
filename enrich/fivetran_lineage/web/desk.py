"""What a steward's pages show besides the queue, and the part of it that a limited one sees."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.inheritance import InheritedText
from fivetran_lineage.pipeline.review.decided import Decided, read_decided
from fivetran_lineage.store.orphans import Orphan, read_orphans
from fivetran_lineage.store.store import Store
from fivetran_lineage.web.veil import Veil

#: The text of these is one of our own words or an id, which is shown whole or not at all.
_NO_PROSE = (TextKind.PII_CLASS, TextKind.EDGE)


class Desk(NamedTuple):
    decided: Sequence[Decided] = ()
    orphans: Sequence[Orphan] = ()
    inherited: Sequence[InheritedText] = ()
    #: Whether its reader may know of an id, which may have left the graph.
    sees: Callable[[str], bool] = lambda _: True

    def limited(self, sees: Callable[[str], bool], veil: Veil) -> "Desk":
        decided = filter(None, (each.within(sees) for each in self.decided))
        orphans = (
            each
            for each in self.orphans
            if sees(each.subject_id) and (each.kind != TextKind.EDGE or sees(each.text))
        )
        return Desk(
            [
                each._replace(
                    text=each.text if each.kind in _NO_PROSE else veil.over_any(each.text),
                    note=veil.over_any(each.note),
                )
                for each in decided
            ],
            [
                each._replace(
                    text=each.text if each.kind in _NO_PROSE else veil.over(each.text),
                    likely_heirs="\n".join(filter(sees, each.heirs)),
                )
                for each in orphans
            ],
            [each for each in self.inherited if sees(each.subject_id) and sees(each.source_id)],
            sees,
        )


def read_desk(store: Store) -> Desk:
    inherited = store.read("inherited_texts", InheritedText)
    return Desk(read_decided(store), read_orphans(store), inherited)
