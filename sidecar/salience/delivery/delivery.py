"""What goes out, and into the log."""

from msgspec import Struct

from salience.arrays import Floats
from salience.delivery.items import Verdict
from salience.delivery.model import Features
from salience.delivery.moment import Moment


class Basis(Struct, frozen=True):
    """How the notes were ranked, which feedback is later held against.

    It is stored as MessagePack, by field name. Lists are best first.
    """

    keys: list[int]
    baseline_keys: list[int]
    baseline: Floats
    features: Features
    components: Floats  # (keys, 3): the temporal, causal and frequency scores.
    project_weights: list[float]
    candidate_count: int = 0
    traversal_count: int = 0
    constraint_count: int = 0
    entity_id: str | None = None


class Delivery(Struct, frozen=True):
    moment: Moment
    verdicts: list[Verdict]
    basis: Basis
    embedder: str | None = None
    vector: Floats | None = None  # The moment's.
    recall_id: str = ""  # The log gives it one.
