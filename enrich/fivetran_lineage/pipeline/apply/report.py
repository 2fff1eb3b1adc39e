"""What `apply` did, or would do."""

from dataclasses import dataclass, field


@dataclass
class ApplyReport:
    dry_run: bool
    statements: list[str] = field(default_factory=list)
    comments_written: int = 0
    comments_removed: int = 0
    #: On the objects themselves where the warehouse has tags, and else in `lineage__tags`.
    tags_set: int = 0
    tags_removed: int = 0
    #: Where approved text was not written, because a person's comment is there.
    left_alone: list[str] = field(default_factory=list)
    #: Where a tag was not set, because a person has given it a value.
    tags_left_alone: list[str] = field(default_factory=list)
    #: The tables that the warehouse refused to change, each with its message.
    failures: dict[str, str] = field(default_factory=dict)
    #: How many tables were left to production.
    held_back: int = 0
    warnings: list[str] = field(default_factory=list)

    def fail(self, id: str, message: str) -> None:
        """A table's comments and its tags can each be refused."""
        self.failures[id] = f"{self.failures[id]} {message}" if id in self.failures else message
