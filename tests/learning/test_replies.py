from pathlib import Path

import orjson
import pytest

from salience.evaluation.streams import Remember, read_stream
from support import BACKUPS, NOTES, ROOT, notes

QUERY = "where does the nightly backup go?"
REPLY = "It is copied to a bucket in Dublin, so I will fetch it from there."


@pytest.fixture
def host(host):
    host.remember(memories=notes(NOTES | BACKUPS))
    return host


def accessed(host):
    return [item["id"] for item in host.update_predictions(project="p")["items"] if item["frequency_score"]]


def test_a_reply_that_draws_on_a_memory_is_an_access_but_no_comparison(host):
    recall = host.recall(query=QUERY, session_id="s", gate=False, limit=3)
    assert host.observe_output(session_id="s", text=f"I was given {recall['text']}")["used"] == []
    assert host.observe_output(session_id="other", text=REPLY)["used"] == accessed(host) == []
    assert host.observe_output(session_id="s", text=f"{REPLY} {NOTES['lunch']}")["used"] == accessed(host) == ["where"]
    assert host.list_comparisons()["total"] == 0


@pytest.mark.parametrize(
    ("reply", "used"),
    [
        ("No, deploys to production do not need the VPN.", []),
        ("The note says that deploys to production need the VPN, but they work from home.", []),
        ("Deploys to production need the VPN, I read. That is wrong.", []),
        ("No, you cannot skip it. Deploys to production need the VPN.", ["vpn"]),
        ("Deploys to production can't go ahead without the VPN.", ["vpn"]),
    ],
)
def test_a_reply_that_denies_a_note_did_not_use_it(host, reply, used):
    assert host.found("do deploys need the VPN?", session_id="s") == ["vpn"]
    assert host.observe_output(session_id="s", text=reply)["used"] == used


def test_an_echo_of_the_prompt_is_no_use_of_a_note_from_the_start(host):
    host.start_session(session_id="s")
    host.recall(query="make invoices show the number of items", session_id="s")
    assert host.observe_output(session_id="s", text="Invoices now show the number of items.")["used"] == []
    assert host.observe_output(session_id="s", text="Invoices must also show the VAT number.")["used"] == ["tax"]


@pytest.mark.parametrize("order", [1, -1])
def test_explicit_feedback_overrides_it_in_either_order(host, order):
    recall_id = host.recall(query=QUERY, session_id="s", gate=False)["recall_id"]
    calls = [
        ("observe_output", {"session_id": "s", "text": REPLY}),
        ("feedback", {"recall_id": recall_id, "useful": ["key"]}),
    ]
    for method, params in calls[::order]:
        host.call(method, **params)
    assert accessed(host) == ["key"]


def test_focus_picks_the_note_for_a_follow_up_and_opens_no_gate(host):
    undo = {
        "git": "To undo a git commit, run git revert.",
        "schema": "To undo a database migration, run the rollback script.",
    }
    replies = {
        "git": "I made the git commit and pushed it.",
        "schema": "I wrote the database migration and applied it.",
    }
    host.remember(memories=notes(undo))
    for topic, reply in replies.items():
        host.observe_output(session_id=topic, text=reply)
        assert host.found("what is the capital of Peru?", session_id=topic) == []
        assert host.found("and how do I undo that?", session_id=topic, gate=False)[0] == topic
        host.reset_session(session_id=topic)
        assert host.found("and how do I undo that?", session_id=topic)[:1] == [topic]


def test_used_is_precise_on_model_labelled_replies(host):
    """`pytest -s -k model_labelled` prints the figures for the docs."""
    sample = read_stream(ROOT / "sidecar/salience/evaluation/sample.jsonl").events
    texts = {event.id: event.text for event in sample if isinstance(event, Remember)}
    verdicts = []
    for number, line in enumerate(Path(__file__).with_name("replies.jsonl").read_bytes().splitlines()):
        case, scope = orjson.loads(line), {"agent_id": f"reply {number}"}
        host.remember(memories=[{"text": texts[case["memory"]]}], **scope)
        host.recall(query=case["prompt"], session_id="s", gate=False, **scope)
        verdicts.append((bool(host.observe_output(session_id="s", text=case["reply"], **scope)["used"]), case["used"]))
    right, said, true = (sum(column) for column in zip(*((a and b, a, b) for a, b in verdicts), strict=True))
    print(f"{len(verdicts)} replies: precision {right}/{said}, recall {right}/{true}")
    assert right / said >= 0.9 and right / true >= 0.6
