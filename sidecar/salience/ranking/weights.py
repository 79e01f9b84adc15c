"""What a model has learned: corrections to its prior, by name. A missing name is no correction."""

import numpy as np
from msgspec import Struct

from salience.arrays import Floats

# AdaGrad's sum of squared gradients starts here, so that the first steps are modest.
FIRST_SUM = 10.0


class Weights(Struct):
    """Each weight has a sum of its squared gradients, or shares one with its row."""

    scalars: dict[str, tuple[float, float]] = {}
    tables: dict[str, tuple[Floats, Floats]] = {}

    def table(self, name: str, rows: int, columns: int) -> tuple[Floats, Floats]:
        if name not in self.tables:
            self.tables[name] = np.zeros((rows, columns), np.float32), np.full(rows, FIRST_SUM, np.float32)
        return self.tables[name]

    def copy(self) -> "Weights":
        tables = {name: (values.copy(), sums.copy()) for name, (values, sums) in self.tables.items()}
        return Weights(dict(self.scalars), tables)

    def is_finite(self) -> bool:
        tables_are = all(np.isfinite(values).all() for values, _ in self.tables.values())
        return tables_are and bool(np.isfinite(list(self.scalars.values())).all())
