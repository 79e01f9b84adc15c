import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from salience.learning.cues import MOST_OF_EACH_LABEL
from support import BACKUPS, NOTES, Host, command, ids, notes, opened

TAUGHT, REWORDED = "the pelican export keeps getting rejected", "why was my pelican export rejected?"
MISLED = "which port does the staging web server use?"


@pytest.fixture
def host(host):
    host.remember(memories=notes(NOTES))
    return host


def label(host, moment, useful=(), harmful=(), **params):
    asked = {"query" if isinstance(moment, str) else "action": moment}
    recall_id = host.recall(**asked, **params)["recall_id"]
    host.feedback(recall_id=recall_id, useful=useful, harmful=harmful)
    return recall_id


def learned(host, *note_ids):
    return [(cue["text"], cue["label"]) for cue in host.list_learned_cues(ids=note_ids)["items"]]


def test_a_useful_moment_finds_its_note_again_in_other_words(host):
    assert host.found(REWORDED) == []
    label(host, TAUGHT, ["tax"])
    assert host.found(REWORDED) == host.found(TAUGHT) == ["tax"] and host.found("what is the capital of Peru?") == []
    assert "pelican" not in host.recall(query=TAUGHT)["text"] and host.listed()["tax"]["cues"] == []


def test_an_action_becomes_a_cue_too(host):
    label(host, command("make quaxle-snapshot"), ["tax"])
    assert host.drawn(command("make quaxle-snapshot")) == ["tax"] and host.drawn(command("make test")) == []
    assert learned(host, "tax") == [("make quaxle-snapshot", "useful")]


def test_a_harmful_moment_keeps_its_note_away_there_alone(host):
    label(host, MISLED, harmful=["port"])
    assert host.found(MISLED) == host.found("staging web server port") == []
    assert host.found("which port does the staging database use?") == ["port"]
    assert host.found("which port does staging use?") == ["port"]


def test_the_later_label_of_one_moment_stands(host):
    label(host, MISLED, harmful=["port"])
    later = label(host, MISLED, ["port"])
    assert host.found(MISLED) == ["port"] and learned(host, "port") == [(MISLED, "useful")]
    host.feedback(recall_id=later, useful=[])
    assert host.found(MISLED) == [] and learned(host, "port") == [(MISLED, "harmful")]


def test_small_talk_teaches_no_cue(host):
    label(host, "ok thanks", ["tax"])
    assert learned(host, "tax") == [] and host.found("ok thanks") == []


def test_what_other_notes_were_taught_hides_no_note(host):
    def confidence():
        recall = host.recall(query="which port is staging on today?", explain=True, explain_ids=["port"])
        return next(item["confidence"] for item in recall["memories"] + recall["dropped"] if item["id"] == "port")

    before = confidence()
    label(host, "move staging to the new port today, and then tell the team", ["vpn", "car", "lunch", "tax"])
    assert confidence() == pytest.approx(before, abs=0.01)


def test_the_oldest_cue_makes_room_and_returns_when_its_successor_is_taken_back(host):
    moments = [f"export batch {number} of pelicans" for number in range(MOST_OF_EACH_LABEL + 1)]
    *_, last = [label(host, moment, ["tax"]) for moment in moments]
    assert [text for text, _ in learned(host, "tax")] == moments[:0:-1]
    host.feedback(recall_id=last, useful=[])
    assert [text for text, _ in learned(host, "tax")] == moments[-2::-1]


def test_editing_a_note_and_its_written_cues_keeps_the_learned_ones(host):
    label(host, TAUGHT, ["tax"])
    host.update_memory(id="tax", text="Invoices must show our VAT number.", cues=["bill a customer"])
    assert learned(host, "tax") == [(TAUGHT, "useful")] and host.listed()["tax"]["cues"] == ["bill a customer"]


def test_unlearning_takes_back_one_moment_of_one_note(host):
    label(host, TAUGHT, ["tax"])
    repeat = label(host, TAUGHT, ["tax", "car"])
    label(host, "bill the zorbel account", ["tax"])
    assert host.unlearn(id="tax", recall_ids=[repeat]) == {"removed": 1}
    assert host.found(TAUGHT) == ["car"] and learned(host, "tax") == [("bill the zorbel account", "useful")]
    assert host.unlearn(id="tax") == {"removed": 1} and learned(host, "tax") == []
    assert "recall_ids" in host.refusal("unlearn", id="tax", recall_ids=[repeat])
    assert "id" in host.other().refusal("unlearn", id="car") and learned(host.other(), "car") == []


def test_forgetting_a_recall_forgets_what_it_taught_in_every_process(start):
    one, other = start(), start()
    one.remember(memories=notes(NOTES))
    recall_id = label(one, TAUGHT, ["tax"])
    assert other.found(TAUGHT) == ["tax"]
    one.forget(ids=[recall_id])
    after = other.recall(query=TAUGHT, gate=False, explain=True)["memories"]
    assert other.found(TAUGHT) == [] and learned(other, "tax") == []
    assert not any({"used_ever", "used_lately", "served_alike"} & set(memory["why"]) for memory in after)


def test_no_cue_keeps_a_credential_or_a_forgotten_note(start, store):
    sidecar, token = start(), "ghp_" + "a1B2" * 9
    sidecar.remember(memories=notes(NOTES))
    label(sidecar, f"the pelican export fails with {token}", ["tax"])
    label(sidecar, command(f"pelican --token {token}"), ["tax"])
    label(sidecar, f"is this true? {NOTES['lunch']}", ["tax"])
    sidecar.forget(ids=["lunch"])
    with opened(store) as db:
        kept = str(db.execute("SELECT text FROM cues UNION ALL SELECT terms FROM cue_terms").fetchall()).lower()
    assert len(learned(sidecar, "tax")) == 2 and "a1b2" not in kept and "noodle" not in kept


def test_a_note_keeps_its_rank_where_the_model_holds_use_against_it(host):
    """Each shelf is asked for once, and the one that was wanted before is always a wrong answer."""
    host.remember(memories=notes(BACKUPS | {f"n{n}": f"A spare part lies on shelf {n}" for n in range(40)}))
    for number in range(40):
        recall = host.recall(query="a spare part", gate=False, limit=40)
        host.feedback(recall_id=recall["recall_id"], useful=[f"n{number}"])
    host.train_from_db(epochs=20)
    recall = host.recall(query="nightly backup", gate=False)
    best = ids(recall["memories"])[0]
    host.feedback(recall_id=recall["recall_id"], useful=[best])
    first = host.recall(query="nightly backup", gate=False, explain=True)["memories"][0]
    assert first["id"] == best and first["why"]["named_useful"] > 0
    assert first["score"] == pytest.approx(sum(first["why"].values()))


MOMENTS = [TAUGHT, MISLED, "nightly backup"]
LABELS = st.dictionaries(st.sampled_from(["tax", "port", "vpn", "typo"]), st.booleans())
AGENTS = itertools.count()


@settings(max_examples=8)
@given(st.lists(st.tuples(st.sampled_from(MOMENTS), st.lists(LABELS, min_size=1, max_size=3)), min_size=1, max_size=3))
def test_replaced_feedback_is_as_if_the_last_alone_had_been_given(shared_sidecar, story):
    def played(calls_kept):
        host = Host(shared_sidecar, f"replacing {next(AGENTS)}")
        host.remember(memories=notes(NOTES))
        for moment, calls in story:
            recall_id = host.recall(query=moment, gate=False)["recall_id"]
            for labels in calls[calls_kept]:
                useful = [id for id, is_useful in labels.items() if is_useful]
                host.feedback(recall_id=recall_id, useful=useful, harmful=sorted(labels.keys() - useful))
        ranked = [host.recall(query=moment, gate=False)["memories"] for moment in MOMENTS]
        scores = [(memory["id"], round(memory["score"], 3)) for memories in ranked for memory in memories]
        return learned(host, *NOTES), host.usage(), scores

    assert played(slice(None)) == played(slice(-1, None))


def test_the_command_shows_and_removes_them(cli):
    (id,) = cli("remember", NOTES["tax"], "--json")["ids"]
    recall_id = cli("recall", TAUGHT, "--json")["recall_id"]
    cli("feedback", recall_id, id)
    assert TAUGHT in cli("cues", id).stdout
    assert cli("cues", id, "--remove", recall_id).stdout == "Removed 1 learned cue.\n"
    assert "no memory" in cli("cues", "nobody", exits=1).stderr
