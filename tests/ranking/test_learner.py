import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from salience.ranking.learner import Model, step, targets, total_scores
from salience.ranking.metrics import ndcg
from salience.ranking.terms import Signals
from salience.ranking.weights import Weights
from support import SHARED, needs_shared

finite = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(finite, min_size=1, max_size=12), st.floats(min_value=1e-300, max_value=1e300))
def test_targets_are_a_distribution_in_the_order_of_the_labels(labels, temperature):
    if wanted := targets(np.array(labels), temperature):
        shares = wanted[0][np.argsort(labels)]
        assert shares.sum() == pytest.approx(1) and (np.diff(shares) >= 0).all() and np.isfinite(wanted[1]).all()


def test_one_useful_candidate_gets_the_whole_target_and_harm_a_handicap():
    shares, handicaps = targets(np.array([1, -1, *[0] * 98], float), 0.5)
    assert shares[0] == 1 and np.flatnonzero(handicaps).tolist() == [1]


def test_weights_go_by_name_and_a_new_signal_takes_its_prior():
    model, values = Model(Weights()), np.array([[1.0, 0], [0, 1]])
    step(model, [Signals(["a", "b"], values, np.zeros(2), 1)], targets(np.array([1.0, 0]), 0.5))
    later = Signals(["new", "b", "a"], np.eye(3), np.array([7.0, 0, 0]), 1)
    new, b, a = total_scores(model.weights, [later])
    assert new == 7 and a > 0 > b
    step(model, [later], targets(np.array([0.0, 0, 1]), 0.5))
    assert total_scores(model.weights, [later])[2] > a


@needs_shared
def test_ndcg_matches_signets():
    for case in orjson.loads((SHARED / "data/signet/ndcg-cases.json").read_bytes())["cases"]:
        assert ndcg(case["ranking"], case["relevance"], case["k"]) == pytest.approx(case["expected_ndcg"], abs=1e-9)
