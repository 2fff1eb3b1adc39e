import json
from hashlib import sha256

import pytest

from tests.support.llm_server import good_reply
from tests.support.once import built_once
from tests.support.shop import PEOPLE, STORE, Shop

KEY, LOG = f"{PEOPLE}.key", f"{STORE}.audit_log"


@pytest.fixture
def logged(shop, llm):
    def counted(request):
        status, body, headers = good_reply(request)
        usage = {"prompt_tokens": 70, "completion_tokens": 5, "total_tokens": 75}
        return status, body | {"usage": usage}, headers

    llm.script = counted
    shop.lineage("run")
    shop.lineage("review", "approve", shop.text(KEY)["description_id"], "--reviewer", "governance")
    shop.lineage("apply")
    return shop


@pytest.fixture
def kept(request, tmp_path_factory, tmp_path):
    """A copy of `logged`, for the tests that ask the model nothing more."""
    built = built_once(
        tmp_path_factory, "logged", lambda to: request.getfixturevalue("logged").copy_to(to)
    )
    return Shop.at(built).copy_to(tmp_path / "kept")


def entries(shop):
    return sorted(shop.rows("lineage__audit_log"), key=lambda row: row["entry_number"])


def test_it_holds_each_prompt_decision_and_write_back(logged, llm):
    *earlier, decision, write = entries(logged)
    prompts = [row for row in earlier if row["event"] == "prompt"]
    sent = sorted(json.dumps(request.body["messages"]) for request in llm.requests)
    assert sorted(json.dumps(json.loads(row["prompt"])) for row in prompts) == sent
    row = next(r for r in prompts if KEY in r["subject_ids"] and "describe/" in r["prompt_version"])
    assert (row["model"], row["input_tokens"], row["output_tokens"]) == ("scripted", 70, 5)
    assert json.loads(row["reply"])["key"] == "About key."
    assert (decision["event"], decision["actor"]) == ("decision", "governance")
    assert json.loads(write["detail"])["values"] == {KEY: {"comment": "About key."}}
    assert "sk-secret-key" not in str(earlier)


def test_an_auditor_can_recompute_the_chain(kept):
    previous = None
    for row in entries(kept):
        stated = row.pop("entry_hash")
        row |= {"logged_at": row["logged_at"].isoformat(timespec="microseconds")}
        text = json.dumps(list(row.values()), separators=(",", ":"))
        assert (row["previous_hash"], sha256(text.encode()).hexdigest()) == (previous, stated)
        previous = stated
    assert kept.lineage("audit", "--format", "json").json["head"] == previous


@pytest.mark.parametrize(
    ("tampering", "fault"),
    [
        (f"update {LOG} set reply = 'x' where entry_number = 2", "Entry 2 was changed"),
        (f"update {LOG} set actor = 'x' where entry_number = 3", "Entry 3 was changed"),
        (f"delete from {LOG} where entry_number = 1", "Entry 1 is missing"),
        (f"insert into {LOG} from {LOG} where entry_number = 4", "Entry 4 is there twice"),
        (f"update {STORE}.reviews set reviewer = 'x'", "is not as it was logged"),
        (f"update {STORE}.drafts set text = 'x'", "is not as it was logged"),
        (f"delete from {STORE}.reviews", "no longer has: 1"),
    ],
)
def test_tampering_shows(kept, tampering, fault):
    kept.execute(tampering)
    assert fault in kept.lineage("audit", code=1).out


@pytest.mark.parametrize("given", ["", "zz", "0123abcd"])
def test_what_is_no_hash_is_refused_and_not_taken_for_tampering(kept, given):
    assert "64 characters" in kept.lineage("audit", "--expect", given, code=2).err


def test_a_hash_that_was_kept_shows_a_log_that_was_cut(logged):
    last = entries(logged)[-1]
    logged.lineage("audit", "--expect", last["entry_hash"])
    logged.execute(f"delete from {LOG} where entry_number = {last['entry_number']}")
    assert "was cut" in logged.lineage("audit", "--expect", last["entry_hash"], code=1).out
