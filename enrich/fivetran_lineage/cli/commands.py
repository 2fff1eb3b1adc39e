"""The list of commands, with their examples. `lineage --help` needs nothing else."""

from typing import NamedTuple


class Usage(NamedTuple):
    #: What follows `lineage`. It starts with the command's name.
    example: str
    summary: str

    @property
    def name(self) -> str:
        return self.example.split()[0]

    @property
    def module(self) -> str:
        """Each command has a module of its name, but the job shares one with its steps."""
        return "job" if self.name in ("run", "sync", "describe", "apply") else self.name


GROUPS = {
    "Start": [
        Usage("demo", "See it work on a sample project"),
        Usage("doctor", "Check the set-up"),
    ],
    "After each `dbt build`": [
        Usage("download 1234", "Get a dbt Cloud job's artifacts"),
        Usage("run", "Run sync, describe and apply"),
        Usage("sync", "Trace and store every column's lineage"),
        Usage("describe --select marts", "Draft descriptions"),
        Usage("apply --dry-run", "Write approved text as comments"),
    ],
    "Read lineage": [
        Usage("trace orders.total", "Where a column comes from"),
        Usage("impact orders.total", "What a change would break"),
        Usage("diagnose", "What failed, and why"),
        Usage('ask "What feeds orders?"', "Answer a question"),
        Usage("explain query.sql", "Trace a SQL file"),
        Usage("edges --format json", "List all column-to-column edges"),
    ],
    "Govern": [
        Usage("review list", "Approve, edit or reject drafts"),
        Usage("check", "Enforce the policies in lineage.yml"),
        Usage("report gdpr", "Write a report"),
        Usage("audit", "Verify the audit log"),
    ],
    "Connect and share": [
        Usage("ingest tableau sales.twb", "Read another system's lineage"),
        Usage("retire old_project", "Remove another dbt project's lineage"),
        Usage("publish datahub", "Send to a catalog, or notify people"),
        Usage("site", "Write the lineage portal as one HTML file"),
        Usage("serve --port 8080", "Serve the portal and its API"),
        Usage("mcp", "Serve lineage to an AI agent"),
        Usage("lsp", "Serve lineage to an editor"),
    ],
}
COMMANDS = {entry.name: entry for entries in GROUPS.values() for entry in entries}

#: For a command's own --help, after the example above.
_MORE_EXAMPLES = (
    "demo ~/lineage-demo",
    "doctor --target prod",
    "run --project-dir analytics --target prod",
    "sync --format json",
    "describe --dry-run",
    "apply --yaml",
    "trace customers.email --down",
    "trace orders.total --as-of 2026-01-31",
    "impact orders.total --change retype:integer",
    "impact --state prod-target --fail-on breaks --format markdown",
    "diagnose orders.total",
    'ask --continue "And who owns it?"',
    "explain query.sql --dialect duckdb --schema schema.json",
    "edges --manifest target/manifest.json --catalog target/catalog.json",
    "review list --status rejected",
    "review approve d3f9a1c27b40e",
    "review approve --all --author rules",
    'review reject d3f9a1c27b40e --note "It is net, not gross."',
    'review edit d3f9a1c27b40e --text "Net of refunds, in euros."',
    "review history orders",
    "review undo h52c07be9a31d",
    "review pii customers.handle name",
    "review attach customers.handle customers.nickname",
    "review discard customers.handle",
    "review export queue.csv",
    "review import queue.csv",
    "check --no-sync",
    "report sox monthly_revenue.revenue --since 2026-01-01 --format html",
    "audit --format json",
    "ingest airflow --dry-run",
    "ingest tableau --forget sales.twb",
    "publish slack --dry-run",
    "site --manifest target/manifest.json --output lineage.html",
    "mcp --project-dir analytics",
    "lsp --project-dir analytics",
)


def examples_of(*path: str) -> list[str]:
    """Of a command, or of a subcommand such as ("review", "list")."""
    known = (*(entry.example for entry in COMMANDS.values()), *_MORE_EXAMPLES)
    return [f"lineage {each}" for each in known if tuple(each.split()[: len(path)]) == path]
