"""A Databricks SQL warehouse on loopback, which the real connector reaches by Thrift over TLS.

databricks_unity.py answers its statements, with Spark as the engine.
"""

import json
import os
import ssl
import subprocess
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import pyarrow
import trustme
from databricks.sql.thrift_api.TCLIService import TCLIService
from databricks.sql.thrift_api.TCLIService import ttypes as t
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TTransport import TMemoryBuffer

from tests.warehouses.stand_ins.databricks_unity import OWNER, Refused, Unity

_HERE = Path(__file__).parent
_PYTHON = _HERE.parents[2] / ".venv-databricks" / "bin" / "python"
_PATH = "/sql/1.0/warehouses/0123456789abcdef"
_OK = t.TStatus(t.TStatusCode.SUCCESS_STATUS)
_TYPES = {
    "boolean": (t.TTypeId.BOOLEAN_TYPE, pyarrow.bool_()),
    "int": (t.TTypeId.INT_TYPE, pyarrow.int32()),
    "bigint": (t.TTypeId.BIGINT_TYPE, pyarrow.int64()),
    "double": (t.TTypeId.DOUBLE_TYPE, pyarrow.float64()),
    "date": (t.TTypeId.DATE_TYPE, pyarrow.date32()),
    "timestamp": (t.TTypeId.TIMESTAMP_TYPE, pyarrow.timestamp("us", "Etc/UTC")),
    "timestamp_ntz": (t.TTypeId.TIMESTAMP_TYPE, pyarrow.timestamp("us")),
}


class StandIn:
    """Its public methods in title case are Thrift's."""

    def __init__(self, unity, port, authority):
        self.unity, self._port, self._authority = unity, port, authority
        self.output = self.output_for(OWNER)
        self.statements = []
        #: The configuration of each open session.
        self.sessions = {}
        #: The paths that were asked for, other than the warehouse's.
        self.other_requests = []
        #: How many of the next requests are carried out and then left without an answer.
        self.hang_ups = 0
        #: The token of the request that is being answered. Requests take turns.
        self.token, self.turn = None, threading.Lock()

    def output_for(self, user):
        host = f"127.0.0.1:{self._port}"
        return {
            "type": "databricks",
            "host": host,
            "http_path": _PATH,
            "token": f"dapi-{user}",
            "catalog": "demo",
            "threads": 2,
            "connection_parameters": {
                "_connection_uri": f"https://{host}{_PATH}",
                "_tls_trusted_ca_file": str(self._authority),
                "enable_telemetry": False,
            },
        }

    def OpenSession(self, request):
        id = _new_id()
        self.sessions[id.guid] = request.configuration
        return t.TOpenSessionResp(
            status=_OK,
            serverProtocolVersion=t.TProtocolVersion.SPARK_CLI_SERVICE_PROTOCOL_V7,
            sessionHandle=t.TSessionHandle(id),
            canUseMultipleCatalogs=True,
        )

    def CloseSession(self, request):
        self.sessions.pop(request.sessionHandle.sessionId.guid, None)
        return t.TCloseSessionResp(_OK)

    def CloseOperation(self, request):
        return t.TCloseOperationResp(_OK)

    def CancelOperation(self, request):
        return t.TCancelOperationResp(_OK)

    def ExecuteStatement(self, request):
        session = self.sessions.get(request.sessionHandle.sessionId.guid)
        if session is None:
            status = t.TStatus(t.TStatusCode.ERROR_STATUS, errorMessage="Invalid SessionHandle")
            return t.TExecuteStatementResp(status)
        self.statements.append(request.statement)
        user, zone = self.token.removeprefix("dapi-"), session.get("timezone", "UTC")
        try:
            results = _results(*self.unity.run(request.statement, user, zone))
        except Refused as error:
            state = t.TOperationState.ERROR_STATE
            status = t.TGetOperationStatusResp(_OK, state, displayMessage=str(error))
            results = t.TSparkDirectResults(operationStatus=status)
        operation = t.TOperationHandle(_new_id(), t.TOperationType.EXECUTE_STATEMENT, True)
        return t.TExecuteStatementResp(_OK, operation, results)


def _new_id():
    return t.THandleIdentifier(uuid.uuid4().bytes, uuid.uuid4().bytes)


def _results(columns, rows):
    described, arrays = [], []
    for place, (name, type) in enumerate(columns):
        entry, arrow_type = _type(type)
        values = [row[place] for row in rows]
        if type == "timestamp":
            values = [value and f"{value}Z" for value in values]
        elif arrow_type == pyarrow.string():
            values = [v if v is None or isinstance(v, str) else json.dumps(v) for v in values]
        arrays.append(pyarrow.array(values).cast(arrow_type))
        described.append(t.TColumnDesc(name, t.TTypeDesc([t.TTypeEntry(entry)]), place + 1))
    batch = pyarrow.record_batch(arrays, names=[name for name, _ in columns])
    batches = [t.TSparkArrowBatch(batch.serialize().to_pybytes(), len(rows))]
    return t.TSparkDirectResults(
        operationStatus=t.TGetOperationStatusResp(_OK, t.TOperationState.FINISHED_STATE),
        resultSetMetadata=t.TGetResultSetMetadataResp(
            status=_OK,
            schema=t.TTableSchema(described),
            resultFormat=t.TSparkRowSetType.ARROW_BASED_SET,
            lz4Compressed=False,
            arrowSchema=batch.schema.serialize().to_pybytes(),
        ),
        resultSet=t.TFetchResultsResp(_OK, False, t.TRowSet(0, [], arrowBatches=batches)),
        closeOperation=t.TCloseOperationResp(_OK),
    )


def _type(name):
    if name.startswith("decimal"):
        precision, scale = map(int, name[8:-1].split(","))
        sizes = {"precision": precision, "scale": scale}
        qualifiers = t.TTypeQualifiers({k: t.TTypeQualifierValue(v) for k, v in sizes.items()})
        entry = t.TPrimitiveTypeEntry(t.TTypeId.DECIMAL_TYPE, qualifiers)
        return entry, pyarrow.decimal128(precision, scale)
    id, arrow_type = _TYPES.get(name, (t.TTypeId.STRING_TYPE, pyarrow.string()))
    return t.TPrimitiveTypeEntry(id), arrow_type


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        """The adapter and the SDK ask what kind of host this is."""
        self.server.stand_in.other_requests.append(self.path)
        self._answer(200 if self.path == "/.well-known/databricks-config" else 404, b"{}")

    def do_POST(self):
        stand_in = self.server.stand_in
        request = TMemoryBuffer(self.rfile.read(int(self.headers["Content-Length"])))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.path != _PATH:
            return self.do_GET()
        if not token.startswith("dapi-"):
            return self._answer(403, f"Invalid access token: {token}".encode())
        response = TMemoryBuffer()
        with stand_in.turn:
            stand_in.token = token
            protocols = TBinaryProtocol(request), TBinaryProtocol(response)
            TCLIService.Processor(stand_in).process(*protocols)
            if stand_in.hang_ups:
                stand_in.hang_ups -= 1
                self.close_connection = True
                return None
        return self._answer(200, response.getvalue())

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def _spark(folder):
    """Gives a function that calls a method of databricks_spark.py's engine."""
    environment = {**os.environ, "TZ": "UTC", "SPARK_LOCAL_IP": "127.0.0.1"}
    command, pipe = [_PYTHON, "-I", _HERE / "databricks_spark.py"], subprocess.PIPE
    environment["PYSPARK_PYTHON"] = str(_PYTHON)
    with (
        (folder / "spark.log").open("w") as log,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, text=True, cwd=folder, env=environment
        ) as process,
    ):

        def call(*request):
            print(json.dumps(request), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            if "error" in answer:
                raise Refused(answer["error"])
            return answer["result"]

        yield call


@contextmanager
def running(folder):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(pem := folder / "authority.pem")
    with (
        _spark(folder) as spark,
        ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server,
        # The adapter's question about the host takes no certificate from the profile.
        patch.dict(os.environ, REQUESTS_CA_BUNDLE=str(pem)),
    ):
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.stand_in = StandIn(Unity(spark), server.server_port, pem)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.stand_in
        finally:
            server.shutdown()
