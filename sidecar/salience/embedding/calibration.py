"""Fitted numbers, by name. `salience fit` writes them, and nothing else does."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from salience.arrays import Floats
from salience.files import read_text
from salience_protocol.errors import BadParams


class Logistic(Struct, frozen=True):
    """Log odds, as a weighted sum of named features."""

    weights: dict[str, float]

    def odds(self, features: Mapping[str, Floats]) -> Floats:
        """A feature that came after the fit counts for nothing."""
        weights = [self.weights.get(name, 0.0) for name in features]
        odds: Floats = weights @ np.array(list(features.values())) + self.weights["bias"]
        return odds


class Calibration(Struct, frozen=True):
    notes: Logistic
    notes_by_words: Logistic


def read_calibration(path: Path) -> Calibration:
    try:
        return msgspec.json.decode(read_text(path), type=Calibration)
    except msgspec.DecodeError as error:
        raise BadParams(f"{path}: {error}; write it anew with `salience fit`") from None
