from pathlib import Path

import orjson
import pytest

from salience.evaluation.streams import Remember, read_stream
from support import FOR_PUSH, GUARDS, ROOT, command, edit, write_lock

UNDO = {"id": "undo", "text": "To undo a bad release, run `just promote previous`. Never use `git revert` for that."}
PROMPT = "how do I undo a bad release?"
ADVISED = command("just promote previous")


@pytest.fixture
def host(host):
    host.remember(memories=[UNDO, *GUARDS])
    return host


def used_after(host, *steps, session_id="s"):
    for step in steps:
        host.recall(session_id=session_id, **{"query" if isinstance(step, str) else "action": step})
    return [id for item in host.list_recalls(session_id=session_id)["items"] for id in item["used"]]


def test_a_command_from_a_note_is_one_light_use_and_no_cue(host):
    assert used_after(host, PROMPT, ADVISED, ADVISED) == ["undo"]
    assert host.usage()["used"] == 1 and host.list_comparisons()["total"] == 0
    assert host.list_learned_cues(ids=["undo"])["items"] == []


@pytest.mark.parametrize(
    "steps",
    [
        [PROMPT, command("git revert HEAD")],
        [ADVISED, PROMPT, ADVISED],
        [PROMPT, "go ahead and run just promote previous", ADVISED],
        [PROMPT, command("adjust promote previous")],
    ],
    ids=["banned", "known before", "told by the person", "within a word"],
)
def test_what_did_not_come_from_the_note_is_no_use(host, steps):
    assert used_after(host, *steps) == [] and host.usage()["injections"] == 1


def test_another_sessions_action_is_no_use(host):
    used_after(host, PROMPT)
    used_after(host, ADVISED, session_id="other")
    assert host.usage()["used"] == 0


@pytest.mark.parametrize("order", [1, -1])
def test_feedback_overrides_it_in_either_order(host, order):
    recall_id = host.recall(query=PROMPT, session_id="s")["recall_id"]
    calls = [("recall", {"action": ADVISED, "session_id": "s"}), ("feedback", {"recall_id": recall_id, "useful": []})]
    for method, params in calls[::order]:
        host.call(method, **params)
    assert host.usage()["used"] == 0


def test_a_held_action_is_a_use_if_it_is_changed_and_not_if_it_is_repeated(host):
    forced, gentle = command("git push --force origin main"), command("git push origin main")
    assert used_after(host, forced, gentle, session_id="changed") == [FOR_PUSH["id"]]
    assert used_after(host, forced, forced, gentle, session_id="repeated") == []
    assert used_after(host, forced, *[command("make")] * 3, gentle, session_id="much later") == []
    assert used_after(host, edit("db/a.sql", "DROP a"), edit("db/a.sql", "-- Kept"), session_id="edit") == ["sql"]


def test_a_use_waits_for_a_lock_and_its_recall_does_not(start, store):
    sidecar = start()
    sidecar.remember(memories=[UNDO])
    sidecar.recall(query=PROMPT, session_id="s")
    with write_lock(store):
        assert sidecar.recall(action=ADVISED, session_id="s")["recall_id"]
        assert sidecar.usage()["used"] == 0
    sidecar.finish()
    assert start().usage()["used"] == 1


def test_it_is_precise_on_model_labelled_actions(shared_sidecar):
    """`pytest -n0 -s -k model_labelled` prints the figures for the docs."""
    sample = read_stream(ROOT / "sidecar/salience/evaluation/sample.jsonl").events
    texts = {event.id: event.text for event in sample if isinstance(event, Remember)}
    said, true = set(), set()
    cases = [orjson.loads(line) for line in Path(__file__).with_name("actions.jsonl").read_bytes().splitlines()]
    for number, case in enumerate(cases):
        agent = {"agent_id": f"action {number}"}
        note = case["guard"] | {"guard": True} if "guard" in case else {"text": texts[case["memory"]]}
        shared_sidecar.remember(memories=[note], **agent)
        if "prompt" in case:
            shared_sidecar.recall(query=case["prompt"], session_id="s", gate=False, **agent)
        for step in case["steps"]:
            shared_sidecar.recall(action=step, session_id="s", **agent)
        said |= {number} if shared_sidecar.usage(**agent)["used"] else set()
        true |= {number} if case["used"] else set()
    right = said & true
    print(f"{len(cases)} cases: precision {len(right)}/{len(said)}, recall {len(right)}/{len(true)}")
    assert len(right) / len(said) >= 0.85 and len(right) / len(true) >= 0.6
