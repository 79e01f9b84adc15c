"""Predictions, per-project weights, simulated memories and the agent's replies."""

from msgspec import UNSET, Struct, UnsetType

from salience_protocol.common import Id, Items, Limit, Name, Params, Share, Text
from salience_protocol.memories import Memory


class ProjectParams(Params, kw_only=True):
    project: Name


class PredictionsParams(ProjectParams, kw_only=True):
    limit: Limit = 10


class Prediction(Struct):
    id: str
    text: str
    score: float
    temporal_score: float
    causal_score: float
    frequency_score: float


class Predictions(Struct):
    recall_id: str
    items: list[Prediction]


class RecordOutcomeParams(ProjectParams, kw_only=True):
    context_id: Id
    predicted_score: Share
    was_accessed: bool
    temporal_score: Share | None = None
    causal_score: Share | None = None
    frequency_score: Share | None = None


class LearningStats(Struct):
    temporal_weight: float
    causal_weight: float
    frequency_weight: float
    outcome_count: int
    active: bool
    last_updated: str | None
    summary: str


class CausalChainParams(Params, kw_only=True):
    id: Id


class CausalChain(Struct):
    items: list[Memory]


class Proposal(Struct, forbid_unknown_fields=True):
    text: Text
    parents: Items[Id]


class SimulateParams(Params, kw_only=True):
    query: Text
    project: Name | None = None
    proposals: Items[Proposal] | None = None


class Simulation(Struct):
    text: str
    parents: list[str]
    alignment: float
    persisted: bool
    id: str | UnsetType = UNSET
    reason: str | UnsetType = UNSET


class Simulations(Struct):
    items: list[Simulation]


class ObserveOutputParams(Params, kw_only=True):
    session_id: Name
    text: Text


class ObserveOutputResult(Struct):
    used: list[str]
