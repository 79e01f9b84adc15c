"""The five methods that mirror Signet's predictor, and `embed`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from salience_protocol.common import Clocked, Count, FilePath, Items, LenientParams, Limit, Name, Params, Text
from salience_protocol.reports import Learning
from salience_protocol.values import Vector

FEATURE_COUNT = 17
PROJECT_SLOTS = 32

Temperature = Annotated[float, Meta(gt=0)]
FeatureRow = Annotated[list[float], Meta(min_length=FEATURE_COUNT, max_length=FEATURE_COUNT)]


def project_slot(project: str) -> int:
    """The `project_slot` for a project's name: 64-bit FNV-1a over its UTF-8."""
    state = 0xCBF29CE484222325
    for byte in project.encode():
        state = (state ^ byte) * 0x100000001B3 % 2**64
    return state % PROJECT_SLOTS


class StatusParams(Clocked, kw_only=True):
    agent_id: Name | None = None


class EmbedderStatus(Struct):
    name: str
    state: Literal["cold", "ready", "failed"]


class StatusResult(Struct):
    trained: bool
    training_pairs: int
    model_version: int
    last_trained: str | None
    native_dimensions: int
    feature_dimensions: int
    version: str
    store: str
    memories: int
    embedder: EmbedderStatus
    hub: str | None
    warnings: list[str]
    learning: Learning | None = None


class CandidateList(LenientParams, kw_only=True):
    """A context, and what is known of each candidate. Any row may be null."""

    context_embedding: Vector | None = None
    context_text: Text | None = None
    candidate_embeddings: Items[Vector | None] | None = None
    candidate_texts: Items[Text | None] | None = None
    candidate_features: Items[FeatureRow | None] | None = None
    project_slot: Annotated[int, Meta(ge=0)] = 0


class ScoreParams(CandidateList, kw_only=True):
    candidate_ids: Items[Name]


class Score(Struct):
    id: str
    score: float


class ScoreResult(Struct):
    scores: list[Score]


class TrainParams(CandidateList, kw_only=True):
    labels: Items[float]
    candidate_ids: Items[Name] | None = None
    temperature: Temperature = 0.5


class TrainResult(Struct):
    loss: float
    step: int


class TrainFromDbParams(LenientParams, kw_only=True):
    db_path: FilePath | None = None
    checkpoint_path: FilePath | None = None
    limit: Limit = 5000
    epochs: Annotated[int, Meta(ge=1, le=100)] = 3
    temperature: Temperature = 0.5
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.6


class TrainFromDbResult(Struct):
    loss: float = 0.0
    step: int = 0
    samples_used: int = 0
    samples_skipped: int = 0
    duration_ms: int = 0
    canary_score_variance: float = 0.0
    canary_topk_stability: float = 1.0
    checkpoint_saved: bool = False
    accepted: bool = False
    canary_ndcg: float = 0.0
    canary_ndcg_delta: float = 0.0


class SaveCheckpointParams(LenientParams, kw_only=True):
    path: FilePath
    flags: Count = 0


class Saved(Struct):
    saved: bool


class EmbedParams(Params, kw_only=True):
    texts: Items[Text]


class EmbedResult(Struct):
    model: str
    embeddings: list[list[float]]
