import math
import random

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from salience.learning.outcomes import bounded
from support import NOTES, at, ids, notes

SIGNALS = "temporal", "causal", "frequency"
DAY = 1440


def predicted(host, **params):
    return {item["id"]: item for item in host.update_predictions(project="p", limit=100, **params)["items"]}


def weights(host):
    stats = host.get_learning_stats(project="p")
    return {signal: stats[f"{signal}_weight"] for signal in SIGNALS}


def test_the_three_scores_follow_their_formulas(host):
    ages = {"fresh": (59, 0.3), "today": (60, 0.2), "month": (DAY, 0.1), "old": (30 * DAY, 0)}
    links = {"uses": ({"dependencies": ["vpn", "tax"]}, 0.7), "caused": ({"caused_by": "vpn"}, 0.2)}
    links["both"] = {"caused_by": "vpn", "dependencies": list(NOTES)}, 0.7
    host.remember(memories=notes(NOTES) + [{"id": id, "text": id} | fields for id, (fields, _) in links.items()])
    host.remember(memories=[{"id": id, "text": id, "created_at": at(-minutes)} for id, (minutes, _) in ages.items()])
    for minutes in -3 * DAY, -DAY:
        host.feedback(recall_id=host.recall(query="VPN")["recall_id"], useful=["vpn"], now=at(minutes))
    host.recall(query="VAT")
    items = predicted(host)
    assert {id: items[id]["temporal_score"] for id in ages} == {id: score for id, (_, score) in ages.items()}
    assert {id: items[id]["causal_score"] for id in links} == {id: score for id, (_, score) in links.items()}
    temporal, frequency = math.exp(-1), math.log(3) / math.log(101)
    assert (
        items["vpn"]["score"] == pytest.approx(0.4 * temporal + 0.3 * frequency)
        and items["tax"]["frequency_score"] == 0
    )
    assert host.found(None, project="p") == list(items)[:5]


@given(st.lists(st.floats(-1, 2), min_size=3, max_size=3))
@example([0.65, 0.05, 0.3])
@example([0.7, 0.7, -0.4])
@example([1.0, 0.0, 0.0])
def test_weights_keep_their_bounds_their_sum_and_their_order(moved):
    result = bounded(np.array(moved))
    assert result.min() >= 0.1 and result.max() <= 0.6 and result.sum() == pytest.approx(1, abs=1e-12)
    assert (np.diff(result[np.argsort(moved)]) >= 0).all()


def test_weights_first_move_at_the_20th_outcome(host):
    host.remember(memories=notes(NOTES))
    outcome = {"project": "p", "context_id": "vpn", "predicted_score": 0.5, "temporal_score": 0.5}
    for n in range(20):
        assert list(weights(host).values()) == [0.4, 0.3, 0.3]
        host.record_outcome(**outcome, was_accessed=bool(n % 2), causal_score=0.9 * (n % 2))
    assert list(weights(host).values()) == pytest.approx([0.385, 0.33, 0.285])
    assert "context_id" in host.other().refusal("record_outcome", **outcome, was_accessed=True)
    assert "causal_score" in host.refusal("record_outcome", **outcome, was_accessed=True, causal_score=1.5)


def revisited_documents(host, rng, day):
    """A few references are read again and again, days apart."""
    if day == 0:
        host.remember(memories=notes({f"doc{n}": f"Reference {n}" for n in range(10)}, project="p"), now=at(0))
    return rng.choices([f"doc{n}" for n in range(10)], [20, 12, *[0.5] * 8]), 4 * DAY * day


def decision_chains(host, rng, day):
    """Each decision rests on a few notes, and is looked up once, days later."""
    basis = notes({f"note{day}-{n}": f"Finding {day}.{n}" for n in range(rng.randint(1, 3))}, project="p")
    decision = {"id": f"decision{day}", "text": f"Decision {day}", "project": "p", "dependencies": ids(basis)}
    host.remember(memories=[*basis, decision], now=at(3 * DAY * day))
    for old in [f"decision{day - 1}"] * (day > 0):
        host.remember(memories=[{"id": old, "text": f"Settled: {old}", "project": "p"}], now=at(3 * DAY * day))
    return [decision["id"]], 3 * DAY * day + 2 * DAY


def daily_notes(host, rng, hour):
    """The day's note is used all through that day, and never again."""
    day = hour // 4
    if hour % 4 == 0:
        host.remember(memories=notes({f"day{day}": f"Notes of day {day}"}, project="p"), now=at(DAY * day))
    return [f"day{day}"], DAY * day + 90 * (hour % 4) + rng.randint(1, 30)


@pytest.mark.parametrize(
    ("workload", "leader"), [(revisited_documents, "frequency"), (decision_chains, "causal"), (daily_notes, "temporal")]
)
def test_each_workload_ends_with_its_own_signal_leading(host, workload, leader):
    rng = random.Random(0)
    for step in range(40):
        useful, minutes = workload(host, rng, step)
        recall_id = host.update_predictions(project="p", now=at(minutes))["recall_id"]
        host.feedback(recall_id=recall_id, useful=useful, now=at(minutes))
    learned = weights(host)
    assert max(learned, key=learned.get) == leader and learned[leader] > 0.5
    assert leader in host.get_learning_stats(project="p")["summary"]
