"""Finds columns, tables and exposures by the words in their names, terms and descriptions."""

from collections.abc import Set
from heapq import nlargest

from fivetran_lineage.analysis.metadata import ProjectMetadata
from fivetran_lineage.glossary.words import without_stop_words, words_in
from fivetran_lineage.graph.model import Kind, dbt_name

#: What a word is worth, by where it stands.
_IN_NAME, _IN_TERM, _IN_TABLE, _IN_TEXT = 10, 8, 4, 2
#: How many of the matches are ranked in full.
_WEIGHED = 200


class Search:
    def __init__(self, metadata: ProjectMetadata) -> None:
        self._index, graph = metadata.view.index, metadata.view.outline
        self._postings: dict[str, dict[str, int]] = {}
        names = {id: table.name for id, table in graph.tables.items() if table.kind != Kind.TEST}
        names |= {id: column.name for id, column in graph.columns.items()}
        self._names, known = names, dict[str, list[str]]()
        self._words = known
        for id, name in names.items():
            table = graph.tables[self._index.table_id_of(id)]
            term = metadata.texts.get((id, "glossary_term"))
            texts = (
                (metadata.description(id), _IN_TEXT),
                (table.name, _IN_TABLE),
                (dbt_name(table), _IN_NAME if id in graph.tables else _IN_TABLE),
                (term, _IN_TERM),
                (name, _IN_NAME),
            )
            for text, worth in texts:
                if text and text not in known:
                    known[text] = words_in(text)
                for word in known[text] if text else ():
                    self._postings.setdefault(word, {})[id] = worth

    def find(self, query: str, most: int) -> list[str]:
        return self.counted(query, most)[0]

    def counted(self, query: str, most: int) -> tuple[list[str], int]:
        """The best matches, and how many there are in all.

        The best has most of the words, then the closest name, and then is nearest to an exposure.
        """
        words = set(without_stop_words(words_in(query)))
        postings = sorted(
            (self._postings[word] for word in words if word in self._postings), key=len
        )
        # From the rarest word on. One that would leave nothing is passed over.
        found: Set[str] = postings[0].keys() if postings else set()
        for each in postings[1:]:
            found = each.keys() & found or found
        best = nlargest(max(most, _WEIGHED), found, key=lambda id: (postings[0][id], id))
        scores = {id: sum(each.get(id, 0) for each in postings) for id in best}
        return sorted(best, key=lambda id: (-scores[id], *self._tie(id, words)))[:most], len(found)

    def _tie(self, id: str, words: set[str]) -> tuple[int, bool, bool, str]:
        table = self._index.graph.tables[self._index.table_id_of(id)]
        is_shown = bool(self._index.readers_of(table.table_id, Kind.EXPOSURE))
        return (
            len(set(self._words.get(self._names[id], ())) - words),
            not is_shown,
            table.kind != Kind.MODEL,
            id,
        )
