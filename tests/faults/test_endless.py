"""Servers that hang, trickle, flood or page for ever."""

import socketserver
import threading
import time
from contextlib import closing, suppress
from itertools import count

import pytest
from fivetran_lineage.io import http
from fivetran_lineage.io import responses as answers
from fivetran_lineage.io.http import Http, HttpError

_HEAD = b"HTTP/1.1 %d OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n"


class Endless(socketserver.ThreadingTCPServer):
    """It goes on until the client hangs up."""

    daemon_threads = True

    def __init__(self, how, status=200):
        super().__init__(("127.0.0.1", 0), None)
        self.how, self.status, self.url = how, status, f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, connection, _):
        with suppress(OSError):
            while connection.recv(2**16) and self.how == "hangs":
                pass
            connection.sendall(_HEAD % self.status)
            while True:
                connection.sendall(b" " * (2**16 if self.how == "floods" else 1))
                time.sleep(0.001)

    def close(self):
        self.shutdown()
        self.server_close()


@pytest.mark.parametrize(
    ("how", "status", "limit", "message"),
    [
        ("hangs", 200, (http, "_TIMEOUT_SECONDS", 0.02), "no answer"),
        ("trickles", 200, (http, "_BODY_SECONDS", 0.05), "has not ended in 0.05 seconds"),
        ("trickles", 500, (http, "_BODY_SECONDS", 0.05), "has not ended in 0.05 seconds"),
        ("floods", 200, (answers, "MAX_MEGABYTES", 1), "is over 1 MB"),
    ],
)
def test_an_answer_without_end_is_given_up(quick_http, monkeypatch, how, status, limit, message):
    monkeypatch.setattr(*limit)
    with closing(Endless(how, status)) as server, closing(Http(server.url, None)) as client:
        with pytest.raises(HttpError, match=message):
            client.get("/")
        with pytest.raises(HttpError) as raised:
            client.post("/", {})
    assert raised.value.is_unsure


@pytest.mark.parametrize("how", ["hangs", "trickles"])
def test_a_model_that_never_ends_its_answer_is_given_up(drafted, llm, monkeypatch, how):
    before = drafted.rows("lineage__descriptions")
    settings = {"llm": {"timeout_seconds": 0.05, "retries": 0}, "glossary": {"files": "terms.yml"}}
    drafted.write("lineage.yml", settings)
    drafted.write("terms.yml", {"terms": ["Credit Score"]})
    monkeypatch.setenv("LINEAGE_EMBEDDING_MODEL", "words")
    with closing(Endless(how)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        said = drafted.lineage("describe", code=1).err
    assert "The LLM keeps failing" in said and "took too long" in said
    assert drafted.rows("lineage__descriptions") == before


@pytest.mark.parametrize(
    ("items", "message"),
    [(lambda _: [{"id": "a"}], "the same page came twice"), (lambda _: [], "over 20 pages")],
)
def test_fivetrans_pages_may_not_go_on_for_ever(drafted, api, monkeypatch, items, message):
    monkeypatch.setattr(http, "MAX_PAGES", 20)
    before, cursors = drafted.edges(), count(1)
    api.fault = lambda _: (200, {"data": {"items": items(_), "next_cursor": next(cursors)}}, {})
    assert message in drafted.lineage("sync", code=1).err
    assert drafted.edges() == before
