"""Finders for a moment without a text."""

import numpy as np

from salience.arrays import Ints
from salience.delivery.search import Search

_PREDICTED = 100


def pins(search: Search) -> Ints:
    return np.extract(search.index["pinned"][search.by_prediction], search.by_prediction)


def constraints(search: Search) -> Ints:
    return np.extract(search.index["is_constraint"][search.by_prediction], search.by_prediction)


def predicted(search: Search) -> Ints:
    return search.by_prediction[: max(search.moment.limit, _PREDICTED)]
