"""The kinds of term that a score is the sum of. Each scores a list, and takes its own AdaGrad step.

`residual` is the gradient of the loss by each candidate's score.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from msgspec import Struct

from salience.arrays import Floats, Ints
from salience.ranking.weights import FIRST_SUM, Weights

SLOT_COUNT = 256
_UNTAUGHT = 0.0, FIRST_SUM


class Term(Protocol):
    def scores(self, weights: Weights) -> Floats: ...
    def step(self, weights: Weights, residual: Floats) -> None: ...


class Signals(Struct):
    """Named numbers, each with a weight. `values` is (candidates, names)."""

    names: Sequence[str]
    values: Floats
    priors: Floats
    rate: float

    def coefficients(self, weights: Weights) -> Floats:
        corrections: Floats = np.array([weights.scalars.get(name, _UNTAUGHT)[0] for name in self.names])
        return self.priors + corrections

    def scores(self, weights: Weights) -> Floats:
        return self.values @ self.coefficients(weights)

    def step(self, weights: Weights, residual: Floats) -> None:
        for name, gradient in zip(self.names, (residual @ self.values).tolist(), strict=True):
            value, total = weights.scalars.get(name, _UNTAUGHT)
            total += gradient * gradient
            weights.scalars[name] = value - self.rate * gradient / total**0.5, total


class Slots(Struct):
    """A weight for each slot and each number of the context. Slots are names, not magnitudes."""

    name: str
    slots: Ints
    context: Floats
    rate: float

    def scores(self, weights: Weights) -> Floats:
        if self.name not in weights.tables:
            return np.zeros(len(self.slots))
        return (weights.tables[self.name][0] @ self.context)[self.slots]

    def step(self, weights: Weights, residual: Floats) -> None:
        values, sums = weights.table(self.name, SLOT_COUNT, len(self.context))
        by_slot = np.bincount(self.slots, residual, SLOT_COUNT).astype(np.float32)
        sums += by_slot * by_slot
        values -= (self.rate * by_slot / np.sqrt(sums))[:, None] * self.context


class Direction(Struct):
    """A learned direction among the candidates' vectors, which turns with the context.

    `vectors` is (candidates, width). The direction is `context` times a (context, width) table.
    """

    name: str
    vectors: Floats
    context: Floats
    rate: float

    def scores(self, weights: Weights) -> Floats:
        if self.name not in weights.tables:
            return np.zeros(len(self.vectors))
        return self.vectors @ (self.context @ weights.tables[self.name][0])

    def step(self, weights: Weights, residual: Floats) -> None:
        values, sums = weights.table(self.name, len(self.context), self.vectors.shape[1])
        pull = residual.astype(np.float32) @ self.vectors
        sums += self.context * self.context * (pull @ pull)
        values -= np.dot((self.rate * self.context / np.sqrt(sums))[:, None], pull[None])
