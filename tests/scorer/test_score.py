import base64

import numpy as np
import pytest

from salience.ranking.metrics import ndcg
from support import NOTES, WIDTH, candidates, ids, labelled, notes


def test_before_any_training_it_ranks_by_cosine(host):
    params = candidates(20) | {"candidate_features": None}
    rows = np.array(params["candidate_embeddings"])
    cosines = rows @ params["context_embedding"] / np.linalg.norm(rows, axis=1)
    scores = host.score(**params)["scores"]
    assert ids(scores) == [f"m{at}" for at in np.argsort(-cosines)]
    assert sum(entry["score"] for entry in scores) == pytest.approx(1)


def test_ties_keep_the_hosts_order(host):
    order = [f"m{n * 7 % 30}" for n in range(30)]
    result = host.score(context_embedding=[1] * WIDTH, candidate_ids=order, candidate_embeddings=[[0.3] * WIDTH] * 30)
    assert ids(result["scores"]) == order


def test_base64_vectors_score_like_arrays(host):
    params = candidates()
    packed = [base64.b64encode(np.array(row, "<f4")).decode() for row in params["candidate_embeddings"]]
    assert host.score(**params | {"candidate_embeddings": packed}) == host.score(**params)


def test_a_candidate_is_scored_from_whatever_it_has(host):
    rows = {
        "candidate_embeddings": [None, [], [1, 2], [3e38] * WIDTH],
        "candidate_features": [None, [1e308] * 17, None, None],
    }
    params = labelled(4) | rows | {"candidate_texts": ["some words", None, None, None]}
    for _ in range(10):
        assert np.isfinite(host.train(**params)["loss"])
    assert ids(host.score(**params)["scores"])[0] == "m1"
    assert host.score(**candidates(0)) == {"scores": []}


@pytest.mark.parametrize(
    "change",
    [
        {"context_embedding": [1]},
        {"context_embedding": [1e39] * WIDTH},
        {"candidate_embeddings": [base64.b64encode(np.full(3, np.nan, "<f4")).decode()] * 6},
        {"candidate_features": [[0] * 16] * 6},
        {"candidate_texts": ["one"]},
        {"temperature": 0},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_refused_step_names_its_field_and_changes_nothing(host, change):
    before = host.score(**candidates())
    assert next(iter(change)) in host.refusal("train", **labelled() | change)
    assert host.score(**candidates()) == before


@pytest.mark.parametrize("rule", ["entity", "aspect", "entity by hour", "aspect by project"])
def test_it_learns_patterns_that_only_the_features_show(host, rule):
    rng, results = np.random.default_rng(1), []
    for step in range(160):
        is_morning, project = rng.integers(2, size=2).tolist()
        slots, features = rng.choice([9, 10, 200, 201], (20, 2)), np.zeros((20, 17))
        features[:, 3], features[:, 12:14] = 2 * is_morning - 1, slots / 255
        wanted = 9 + {"entity by hour": is_morning, "aspect by project": project}.get(rule, 0)
        labels = (slots[:, int(rule.startswith("aspect"))] == wanted) * 1.0
        params = candidates(20, step) | {"candidate_features": features.tolist(), "project_slot": 32 + project}
        results.append(
            ndcg(ids(host.score(**params)["scores"]), dict(zip(params["candidate_ids"], labels, strict=True)))
        )
        host.train(**params, labels=labels.tolist())
    assert np.mean(results[:5]) < 0.7 and np.mean(results[-30:]) > 0.9


def test_agents_share_no_weights(host):
    before = host.other().score(**candidates())
    host.train(**labelled())
    assert host.other().score(**candidates()) == before != host.score(**candidates())
    assert [host.status()["trained"], host.other().status()["trained"]] == [True, False]


def test_texts_and_stored_ids_go_through_the_embedder(host):
    host.remember(memories=notes(NOTES))
    ask = {"context_text": "automobile ignition dead", "candidate_ids": list(NOTES)}
    assert ids(host.score(**ask, candidate_texts=list(NOTES.values()))["scores"])[0] == "car"
    assert ids(host.score(**ask)["scores"])[0] == "car"
    assert "nobody" in host.refusal("score", **ask | {"candidate_ids": ["nobody"]})
