"""When the HTTP client sends a POST again. Its GET is tested with Fivetran's API."""

from contextlib import closing

import pytest
from fivetran_lineage.io.http import Http, HttpError

from tests.support.server import JsonServer


class Scripted(JsonServer):
    def __init__(self, *answers):
        super().__init__()
        self.answers = list(answers)

    def answer(self, request):
        return self.answers.pop(0)


@pytest.fixture
def serve(clock):
    servers = []

    def start(*answers):
        servers.append(Scripted(*answers))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


def post(url):
    with closing(Http(url, "token")) as http:
        return http.post("/things", {"name": "é"})


def test_a_rate_limit_is_waited_out(serve, clock):
    server = serve((429, {}, {"Retry-After": "30"}), (201, {"id": 1}, {}))
    assert post(server.url) == {"id": 1}
    assert clock.monotonic() == 30
    assert [request.body for request in server.requests] == [{"name": "é"}] * 2
    assert server.requests[0].headers["authorization"] == "Bearer token"


@pytest.mark.parametrize(
    ("status", "reply", "is_unsure"),
    [(500, {}, True), (504, b"", True), (200, b"<html>", True), (400, {}, False), (401, {}, False)],
)
def test_no_other_failure_is_sent_again(serve, status, reply, is_unsure):
    server = serve((status, reply, {}), (201, {}, {}))
    with pytest.raises(HttpError) as raised:
        post(server.url)
    assert (len(server.requests), raised.value.is_unsure) == (1, is_unsure)


def test_a_redirect_is_not_followed(serve):
    elsewhere = serve((200, {}, {}))
    with pytest.raises(HttpError, match="307"):
        post(serve((307, {}, {"Location": elsewhere.url})).url)
    assert elsewhere.requests == []


def test_a_server_that_is_down_is_tried_again(serve, clock):
    server = serve()
    server.stop()
    with pytest.raises(HttpError) as raised:
        post(server.url)
    assert (clock.monotonic(), raised.value.is_unsure) == (1 + 2 + 4 + 8, False)
