import random

import pytest

from salience.evaluation.streams import Remember, read_stream
from support import BACKUPS, NOTES, ROOT, at, ids, notes

QUERY = "nightly backup"


@pytest.fixture
def host(host):
    host.remember(memories=notes(NOTES, project="p") + notes(BACKUPS, project="p", entity="Nightly Backup"))
    return host


def teach(host, rounds=15):
    useful = host.found(QUERY, gate=False)[2]
    for n in range(rounds):
        recall = host.recall(query=QUERY, gate=False, now=at(n))
        result = host.feedback(recall_id=recall["recall_id"], useful=[useful], now=at(n))
    return useful, result


def test_feedback_moves_the_order_but_not_the_baseline(host):
    useful, last = teach(host)
    assert (last["predictor_ndcg"], last["baseline_ndcg"]) == (1, 0.5)
    assert host.found(QUERY, gate=False)[0] == host.found(QUERY)[0] == useful


def test_retraining_keeps_what_was_taught(host):
    useful, last = teach(host)
    run = host.train_from_db()
    assert run["accepted"] and run["samples_used"] == 15 and host.found(QUERY, gate=False)[0] == useful
    assert host.list_training_runs()["items"][0]["model_version"] == last["model_version"] + 1


def test_a_repeat_changes_nothing_and_a_different_one_replaces(host):
    recall = host.recall(query=QUERY, project="p", gate=False)
    best, second = ({"recall_id": recall["recall_id"], "useful": [id]} for id in ids(recall["memories"])[:2])
    first, comparisons = host.feedback(**best), host.list_comparisons()
    assert (host.feedback(**best), host.list_comparisons()) == (first, comparisons)
    host.feedback(**second)
    (row,) = host.list_comparisons()["items"]
    assert (row["project"], row["focal_entity_name"], row["traversal_count"]) == ("p", "Nightly Backup", 4)
    assert row["baseline_ndcg"] < 1 and host.get_learning_stats(project="p")["outcome_count"] == 5
    assert host.feedback(recall_id=recall["recall_id"], useful=["nobody"])["predictor_ndcg"] is None
    assert host.list_comparisons()["total"] == 0


def test_a_memory_that_keeps_misleading_is_no_longer_injected(host):
    query = "when is lunch?"
    assert host.found(query) == ["lunch"]
    for _ in range(3):
        host.feedback(recall_id=host.recall(query=query)["recall_id"], useful=[], harmful=["lunch"])
    assert host.found(query) == []


def test_a_missed_memory_that_keeps_helping_gets_through(host):
    query = "what goes on a bill?"
    assert host.found(query) == []
    for _ in range(10):
        host.feedback(recall_id=host.recall(query=query)["recall_id"], useful=["tax"])
    assert host.found(query) == ["tax"] and host.found("fix the failing migration") == []


def test_careless_feedback_does_not_wreck_the_ranking(host):
    stream, rng = read_stream(ROOT / "sidecar/salience/evaluation/sample.jsonl"), random.Random(0)
    host.remember(memories=[event.as_memory() for event in stream.events if isinstance(event, Remember)])
    asks = [ask for ask in stream.asks if ask.useful]

    def hits():
        return sum(host.found(ask.text, gate=False, limit=1) == ask.useful for ask in asks)

    before = hits()
    for ask in asks * 4:
        recall = host.recall(query=ask.text, gate=False, limit=10)
        host.feedback(recall_id=recall["recall_id"], useful=rng.sample(ids(recall["memories"]), 2))
    assert hits() >= before - 1 >= 30


def test_bad_feedback_is_refused_by_name(host):
    recall_id = host.recall(query=QUERY)["recall_id"]
    assert "recall_id" in host.other().refusal("feedback", recall_id=recall_id, useful=[])
    assert "harmful" in host.refusal("feedback", recall_id=recall_id, useful=["key"], harmful=["key"])


def test_toggling_a_label_moves_the_projects_weights_no_further(host):
    for _ in range(6):
        recall_id = host.recall(query=QUERY, project="p", gate=False)["recall_id"]
        host.feedback(recall_id=recall_id, useful=["key"])
    before = host.get_learning_stats(project="p")
    for useful in [["key", "when"], ["key"]] * 3:
        host.feedback(recall_id=recall_id, useful=useful)
    assert before["active"] and host.get_learning_stats(project="p") == before


def test_the_summary_credits_no_signal_that_was_always_zero(host):
    for hit in [True, False] * 30:
        faded = 0.1 if hit else 0.9
        scores = {"temporal_score": faded, "causal_score": 0, "frequency_score": faded}
        host.record_outcome(project="p", context_id="vpn", predicted_score=0.5, was_accessed=hit, **scores)
    stats = host.get_learning_stats(project="p")
    assert stats["causal_weight"] > 0.5 and "causal" not in stats["summary"]
