"""Embeddings, and the indexes that may hold them."""

import json

import pytest
from fivetran_lineage.glossary.library import Query, open_library
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.workspace.workspace import Workspace

from tests.support.llm_server import failure
from tests.support.vector_servers import EmbeddingServer, PineconeServer, WeaviateServer

TERMS = ["Credit Score", "Order Date", "Tracking Number"]
#: The first two share no word with their terms.
QUERIES = [Query("fico", "t"), Query("awb", "t"), Query("order_dt", "t")]
BY_MEANING = [["Credit Score"], ["Tracking Number"], ["Order Date"]]
BY_WORDS = [[], [], ["Order Date"]]


@pytest.fixture
def embeddings(monkeypatch):
    server = EmbeddingServer()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-key")
    monkeypatch.setenv("LINEAGE_EMBEDDING_MODEL", "words")
    yield server
    server.stop()


@pytest.fixture(params=[PineconeServer, WeaviateServer])
def index(request, monkeypatch):
    server = request.param("index-key")
    monkeypatch.setenv(f"{server.settings['type'].upper()}_API_KEY", server.key)
    yield server
    server.stop()


def search(shop, terms=TERMS, offline=False, **settings):
    """One run: the names of each query's terms, and the warnings."""
    shop.write("terms.yml", {"terms": terms})
    shop.write("lineage.yml", {"glossary": {"files": "terms.yml", **settings}})
    with Workspace(find_project(shop.root)) as workspace:
        library = open_library(
            workspace.settings.glossary, shop.root, None if offline else workspace.store
        )
        found = library.candidates(QUERIES)
    return [[each.term.name for each in candidates] for candidates in found], library.warnings


def test_each_text_is_embedded_once_and_logged(shop, embeddings):
    assert search(shop, offline=True) == (BY_WORDS, [])
    assert embeddings.requests == []
    assert search(shop) == (BY_MEANING, [])
    (entry,) = shop.rows("lineage__audit_log")
    assert json.loads(entry["prompt"]) == embeddings.texts()

    embeddings.requests.clear()
    assert search(shop) == (BY_MEANING, [])
    assert embeddings.requests == []
    search(shop, [*TERMS, "Churn"])
    assert embeddings.texts() == ["Churn"]


def test_docs_are_found_by_meaning_too(shop, embeddings):
    shop.write("risk.md", "Credit score.")
    shop.write("lineage.yml", {"glossary": {"docs": "risk.md"}})
    with Workspace(find_project(shop.root)) as workspace:
        library = open_library(workspace.settings.glossary, shop.root, workspace.store)
        found = library.passages([Query("fico", "risk"), Query("awb", "risk")])
    assert found == [[("risk.md", "Credit score.")], []]


def test_a_server_with_a_low_limit_gets_smaller_batches(shop, embeddings):
    embeddings.script = lambda request: len(request.body["input"]) > 4 and failure(413)
    assert search(shop) == (BY_MEANING, [])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (failure(401, "Bad key sk-secret-key"), "refused the key"),
        (failure(404), "has no model 'words'"),
        ((200, {"data": []}, {}), "not a vector for each text"),
    ],
)
def test_a_failing_endpoint_leaves_the_match_by_words(shop, embeddings, reply, words):
    embeddings.script = lambda request: reply
    found, (warning,) = search(shop)
    assert found == BY_WORDS
    assert words in warning
    assert "sk-secret-key" not in f"{warning}{shop.everything()}"


def test_an_index_follows_the_glossary_and_is_asked_once(shop, embeddings, index):
    assert search(shop, index=index.settings) == (BY_MEANING, [])
    assert (index.texts(), index.searches) == (TERMS, 3)

    index.requests.clear()
    assert search(shop, index=index.settings) == (BY_MEANING, [])
    assert index.requests == []

    changed = ["Churn", *TERMS[1:]]
    assert search(shop, changed, index=index.settings) == ([[], *BY_MEANING[1:]], [])
    assert index.texts() == changed


def test_an_index_that_refuses_the_key_is_done_without(shop, embeddings, index):
    index.key = "another"
    found, (warning,) = search(shop, index=index.settings)
    assert found == BY_MEANING
    assert "failed (HTTP 401)" in warning
    assert "index-key" not in warning


def test_an_index_that_cannot_be_used_says_why(shop, monkeypatch, embeddings):
    settings = {"type": "pinecone", "url": embeddings.url}
    with pytest.raises(InputError, match="PINECONE_API_KEY is not set"):
        search(shop, index=settings)
    monkeypatch.delenv("LINEAGE_EMBEDDING_MODEL")
    found, (warning,) = search(shop, index=settings)
    assert found == BY_WORDS
    assert "LINEAGE_EMBEDDING_MODEL is not set" in warning
