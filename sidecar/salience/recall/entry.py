"""A recall as it is logged."""

from datetime import datetime

from msgspec import Struct

from salience.arrays import Floats
from salience.memories.sql import Row
from salience.recall.learning import Features


class Choice(Struct):
    """A memory that a recall shows, or drops for a `reason`."""

    row: Row
    fingerprint: int
    source: str
    score: float
    why: dict[str, float]
    confidence: float | None
    leads: bool
    reason: str | None = None


class Ranking(Struct):
    """What feedback is later held against. Stored as MessagePack, by field name. Lists are best first."""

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


class Entry(Struct):
    agent_id: str
    now: datetime
    project: str | None
    session_id: str | None
    query: str | None
    ranking: Ranking
    choices: list[Choice]
    embedder: str | None = None
    vector: Floats | None = None

    @property
    def shown(self) -> list[Choice]:
        return [choice for choice in self.choices if choice.reason is None]
