"""fakesnow's server, behind the account that it lacks. This runs in fakesnow's own environment.

It serves the listening socket whose descriptor it is given. Tests steer it by POST /control.
"""

import asyncio
import gzip
import json
import logging
import pickle
import re
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import fakesnow.server as server
import pyarrow
import uvicorn
from fakesnow.instance import FakeSnow
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.support.snowflake_account import BUILDER, Account
from tests.support.snowflake_ddl import Refusal
from tests.support.snowflake_mends import mend_fakesnow
from tests.support.snowflake_session import Session


class State:
    def __init__(self, scratch):
        self.folder, self.sessions, self.emulator = Path(scratch) / "databases", {}, None
        #: fakesnow mixes up a session's statements if they overlap, as a lease's renewal may.
        self.turn = asyncio.Lock()
        self.restore(None)

    def restore(self, saved):
        for connection in server.sessions.values():
            connection.close()
        server.sessions.clear()
        if self.emulator:
            self.emulator.duck_conn.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(saved, self.folder) if saved else self.folder.mkdir()
        self.account = pickle.loads((self.folder / "account").read_bytes()) if saved else Account()
        self.emulator = server.shared_fs = FakeSnow(db_path=self.folder)
        self.emulator.duck_conn.execute("set threads = 1")
        self.statements, self.logins, self.refusal, self.fault = [], [], None, None

    def save(self, folder):
        self.emulator.duck_conn.execute("checkpoint demo")
        (self.folder / "account").write_bytes(pickle.dumps(self.account))
        shutil.copytree(self.folder, folder)

    def configure(self, **settings):
        for name, value in settings.items():
            setattr(self if name in ("refusal", "fault") else self.account, name, value)

    def take_statements(self):
        taken, self.statements = self.statements, []
        return taken

    def last_login(self):
        return self.logins[-1]

    def comments(self):
        return {
            ".".join(filter(None, (*relation, column))): text
            for relation, comments in self.account.comments.items()
            for column, text in comments.items()
            if text
        }

    def tags(self):
        found = {}
        for relation, tags in self.account.tags.items():
            for (column, tag), value in tags.items():
                found.setdefault(".".join(filter(None, (*relation, column))), {})[tag[2]] = value
        return found


async def _body(request):
    body = await request.body()
    is_zipped = request.headers.get("Content-Encoding") == "gzip"
    return json.loads(gzip.decompress(body) if is_zipped else body)


def _failure(number, message):
    reply = {"code": f"{number:06d}", "message": message, "success": False}
    return JSONResponse(reply | {"data": {"errorCode": reply["code"], "sqlState": "42000"}})


async def control(request):
    body = await _body(request)
    return JSONResponse(getattr(request.app.state.shim, body.pop("do"))(**body))


async def login(request):
    state = request.app.state.shim
    state.logins.append((await _body(request))["data"] | dict(request.query_params))
    if state.refusal:
        return _failure(390100, state.refusal)
    reply = json.loads((await server.login_request(request)).body)
    reply["data"]["masterToken"] = "master"
    reply["data"]["parameters"].append({"name": "CLIENT_TELEMETRY_ENABLED", "value": False})
    token, role = reply["data"]["token"], request.query_params.get("roleName", BUILDER).upper()
    state.sessions[token] = Session(state.account, role, server.sessions[token]._duck_conn)
    return JSONResponse(reply)


async def single_sign_on(request):
    """The page that a browser would open is the connector's own callback."""
    port = (await _body(request))["data"]["BROWSER_MODE_REDIRECT_PORT"]
    data = {"ssoUrl": f"http://127.0.0.1:{port}/?token=saml-answer", "proofKey": "proof"}
    return JSONResponse({"success": True, "data": data})


async def query(request):
    state, body = request.app.state.shim, await _body(request)
    session = state.sessions[server.to_token(request)]
    state.statements.append(sql := body["sqlText"])
    try:
        if state.fault and re.search(state.fault[0], sql, re.DOTALL):
            raise Refusal(*state.fault[1:])
        body["sqlText"] = session.for_emulator(sql)
    except Refusal as refusal:
        return _failure(refusal.number, refusal.message)
    async with state.turn:
        reply = await server.query_request(_Rewritten(request, body))
    if reply.status_code == 500:  # The connector would retry for minutes.
        return _failure(603, f"fakesnow failed: {json.loads(reply.body)['message'][:500]}")
    if state.account.row_limit and re.search(r"information_schema\.columns", sql):
        rows = (json.loads(reply.body).get("data") or {}).get("total", 0)
        if rows > state.account.row_limit:
            return _failure(90030, "Information schema query returned too much data.")
    return reply


class _Rewritten:
    def __init__(self, request, body):
        self.headers, self._body = {"Authorization": request.headers["Authorization"]}, body

    async def body(self):
        return json.dumps(self._body).encode()


def main(descriptor):
    pyarrow.set_cpu_count(1)
    mend_fakesnow()
    for name in ("sqlglot", "fakesnow.server"):
        logging.getLogger(name).setLevel(logging.ERROR)
    handlers = {
        "/control": control,
        "/session/v1/login-request": login,
        "/session/authenticator-request": single_sign_on,
        "/queries/v1/query-request": query,
    }
    server.app.router.routes[:0] = [Route(*each, methods=["POST"]) for each in handlers.items()]
    with tempfile.TemporaryDirectory() as scratch:
        server.app.state.shim = State(scratch)
        config = uvicorn.Config(server.app, log_level="error")
        uvicorn.Server(config).run(sockets=[socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(int(sys.argv[1]))
