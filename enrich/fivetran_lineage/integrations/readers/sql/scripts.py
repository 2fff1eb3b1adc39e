"""Adds the lineage of scripts, with a job for each script and each routine."""

from collections.abc import Sequence
from typing import NamedTuple

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.sql.blocks import Block
from fivetran_lineage.integrations.readers.sql.replay import Connection, Replay


class Script(NamedTuple):
    job: Node
    blocks: list[Block]
    dialect: str
    system: str | None
    #: The database and the schema.
    defaults: tuple[str | None, str | None]


def run_scripts(scripts: Sequence[Script], flows: Flows) -> None:
    replay = Replay(flows)
    # A table may be created in a later file than the one that fills it.
    for script in scripts:
        connection = Connection(replay, script.dialect, script.system, *script.defaults)
        for plain in script.blocks[0].statements:
            if plain.sql.lower().startswith(("create", "use", "alter", "set")):
                connection.execute(plain.sql)
    routines = {block.name for script in scripts for block in script.blocks if block.name}
    known = {name.rpartition(".")[2] for name in routines}
    for script in scripts:
        defaults = script.defaults
        for block in script.blocks:
            connection = Connection(replay, script.dialect, script.system, *defaults)
            _run(block, _job(block, script, flows), connection, replay, known)
            if not block.name:
                defaults = (connection.namespace.database, connection.namespace.schema)
    replay.finish()


def _job(block: Block, script: Script, flows: Flows) -> Node:
    if not block.name:
        return script.job
    return flows.outside(Kind.JOB, "sql", "routines", block.name)


def _run(block: Block, job: Node, connection: Connection, replay: Replay, known: set[str]) -> None:
    flows, gaps = replay.flows, list(block.gaps)
    for name in block.calls:
        if name.rpartition(".")[2] not in known:
            gaps.append(f"it calls {name}, whose text is not here")
    for sql, variables in block.statements:
        doubts = [f"the variable {name} holds values that are not traced" for name in variables]
        for statement in replay.run(connection, sql, job, doubts):
            gaps += statement.gaps
            for table in statement.tables:
                flows.reads(job, connection.table(table))
    for reason in gaps:
        flows.gap(job.id, reason)
