"""Postgres, behind a proxy that refuses what Redshift's SQL reference says that Redshift lacks.

No analyser of Amazon's installs, so these rules are our reading of that reference.
"""

import re
import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.dialects.redshift import Redshift
from sqlglot.tokens import TokenType

from tests.support import postgres

_SSL_REQUEST = 80877103
#: The functions of the compute nodes that the package, the demo and the sidecar may call.
_FUNCTIONS = """cast chr coalesce count date_trunc dateadd datediff getdate is_valid_json
    is_valid_json_array json_array_length json_extract_array_element_text json_extract_path_text
    json_serialize json_size lag left length lower ltrim max md5 min nullif rank regexp_replace
    repeat replace right round row_number split_part substring sum translate trim upper"""
_OF_THE_LEADER = re.compile("pg_|svv_|information_schema$")
_LACKS = re.compile(
    r"\b(distinct on|union distinct|is (not )?distinct from|as materialized|lateral|jsonb?|unnest"
    r"|current_timestamp|comment on materialized|on conflict|returning)\b"
)
#: sqlglot's list has one word more than Amazon's.
_RESERVED = Redshift.generator_class.RESERVED_KEYWORDS - {"type"}
_FRAMED = (exp.Sum, exp.Min, exp.Max, exp.Count, exp.Avg)
#: For what dbt creates.
_REWRITES = [
    (r"\b(date(?:add|diff)\(\s*)(\w+)\s*,", r"\1'\2',"),
    (r"(?s)(create view \S+)(.*)with no schema binding", r"\1 with (security_barrier)\2"),
    (r"\bas text\)", "as varchar(256))"),
]


def complaint(sql):
    """Why Redshift would refuse the statement, if it would."""
    if len(sql.encode()) > 16 * 2**20:
        return "Statement is too large"
    tokens = Redshift().tokenize(sql)
    if any(t.token_type == TokenType.STRING and len(t.text.encode()) > 65535 for t in tokens):
        return "value too long for type character varying(65535)"
    quoted = (TokenType.STRING, TokenType.IDENTIFIER, TokenType.HEREDOC_STRING)
    words = " ".join("?" if t.token_type in quoted else t.text.lower() for t in tokens)
    if lacking := _LACKS.search(words):
        return f"{lacking[0]} is not supported"
    if not re.match(r"select|with|insert|update|delete|create (temporary )?(table|view)", words):
        return None
    # A long list of values would only cost time.
    is_list = re.match(r"insert into [^(]*(\([^)]*\) )?values", words)
    return None if is_list else _complaint_of_tree(sqlglot.parse_one(sql, "redshift"), sql)


def _complaint_of_tree(tree, sql):
    ctes = {cte.alias for cte in tree.find_all(exp.CTE)}
    tables = [t for t in tree.find_all(exp.Table) if t.name not in ctes]
    places = {bool(_OF_THE_LEADER.match(t.db or t.name)) for t in tables if t.name}
    if places == {True, False}:
        return "Specified types or functions not supported on Redshift tables"
    if places != {False}:
        return None
    for node in tree.walk():
        start, end = node.meta.get("start"), node.meta.get("end")
        name = sql[start : end + 1].lower() if isinstance(node, exp.Func) and end else "cast"
        if name not in _FUNCTIONS.split():
            return f"function {name} is not supported on Redshift tables"
        if isinstance(node, exp.Values):
            return "a VALUES list cannot be used as a table"
        is_ordered = isinstance(node, exp.Window) and node.args.get("order")
        if is_ordered and isinstance(node.this, _FRAMED) and not node.args.get("spec"):
            return "Aggregate window functions with an ORDER BY clause require a frame clause"
        is_bare = isinstance(node, exp.Identifier) and not node.quoted
        if is_bare and node.name.lower() in _RESERVED:
            return f'syntax error at or near "{node.name}"'
    return None


class StandIn(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, backend):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.backend, self.statements = backend, []
        #: For each pattern, how many more of the statements that match it meet a write conflict.
        self.conflicts = {}
        place = {"type": "redshift", "port": self.server_address[1], "sslmode": "disable"}
        self.output = backend.output() | place | {"method": "database", "threads": 2}

    def for_postgres(self, sql):
        self.statements.append(sql)
        why = complaint(re.sub(r"\$\d+", "null", sql))
        for pattern, left in self.conflicts.items():
            if left and re.search(pattern, sql):
                self.conflicts[pattern], why = left - 1, "1023"
        if why:
            return f"select redshift.refuse($why${why}$why$)"
        for pattern, replacement in (
            _REWRITES if re.match(r"(?s)\s*(/\*.*?\*/\s*)*create", sql) else ()
        ):
            sql = re.sub(pattern, replacement, sql)
        return sql


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        startup = self.rfile.read(struct.unpack("!i", self.rfile.read(4))[0] - 4)
        assert struct.unpack("!i", startup[:4])[0] != _SSL_REQUEST
        words = startup[4:].split(b"\0")
        given = dict(zip(words[::2], words[1::2], strict=False))
        kept = b"".join(b"%s\0%s\0" % (key, given[key]) for key in (b"user", b"database"))
        with socket.create_connection(("127.0.0.1", self.server.backend.port)) as backend:
            backend.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            backend.sendall(_message(b"", startup[:4] + kept + b"\0"))
            threading.Thread(target=self._answer, args=[backend], daemon=True).start()
            with suppress(OSError):
                for kind, body in _messages(self.rfile):
                    if kind == b"P":
                        name, sql, rest = body.split(b"\0", 2)
                        sql = self.server.for_postgres(sql.decode()).encode()
                        body = b"\0".join([name, sql, rest])
                    backend.sendall(_message(kind, body))
                backend.shutdown(socket.SHUT_RDWR)

    def _answer(self, backend):
        with suppress(OSError):
            for kind, body in _messages(backend.makefile("rb")):
                if kind == b"S" and body.startswith(b"server_version\0"):
                    body = b"server_version\x008.0.2\0"
                self.request.sendall(_message(kind, body))
            self.request.shutdown(socket.SHUT_RDWR)


def _messages(stream):
    while len(head := stream.read(5)) == 5:
        yield head[:1], stream.read(struct.unpack("!i", head[1:])[0] - 4)


def _message(kind, body):
    return kind + struct.pack("!i", len(body) + 4) + body


@contextmanager
def running(folder):
    with postgres.running_server(postgres.find_binaries(), sign_in="md5") as backend:
        backend.copy_database("template0", "demo")
        backend.run(Path(__file__).with_suffix(".sql").read_text())
        with StandIn(backend) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield server
            finally:
                server.shutdown()
