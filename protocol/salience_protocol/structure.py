"""Structural features, and the sessions that `train_from_db` learns from."""

from typing import Annotated

from msgspec import Meta, Struct

from salience_protocol.common import MAX_ITEMS, Count, FileParams, Items, Name, Number, Params, Share
from salience_protocol.values import Instant


class StructuralFeaturesParams(FileParams, kw_only=True):
    memory_ids: Items[Name]
    source_by_id: Annotated[dict[Name, Name | None], Meta(max_length=MAX_ITEMS)] = {}


class Structure(Struct):
    entity_slot: int
    aspect_slot: int
    is_constraint: int
    structural_density: int
    candidate_source: str | None = None


class StructuralFeaturesResult(Struct):
    features: dict[str, Structure | None]


class FeatureCandidate(Struct, forbid_unknown_fields=True):
    """What is left out comes from the stored row."""

    id: Name
    importance: Number | None = None
    created_at: Instant | None = None
    access_count: Count | None = None
    last_accessed: Instant | None = None
    pinned: bool | None = None
    is_superseded: bool | None = None
    source: Name | None = None


class SessionContext(Struct, forbid_unknown_fields=True):
    """What is left out comes from `now`. Sunday and January are 0."""

    project_slot: Count = 0
    time_of_day: Number | None = None
    day_of_week: Number | None = None
    month_of_year: Number | None = None
    session_gap_days: Number | None = None


class AssembleFeaturesParams(FileParams, kw_only=True):
    candidates: Items[FeatureCandidate]
    session_context: SessionContext | None = None


class AssembleFeaturesResult(Struct):
    features: list[list[float]]
    feature_names: list[str]


class SessionCandidate(Struct, forbid_unknown_fields=True):
    id: Name
    source: Name = "effective"
    effective_score: Number | None = None
    predictor_score: Number | None = None
    was_injected: bool = False


class RecordCandidatesParams(Params, kw_only=True):
    session_key: Name
    candidates: Items[SessionCandidate]
    project: Name | None = None


class RecordSessionParams(Params, kw_only=True):
    session_key: Name
    score: Number
    confidence: Share = 1.0
    relevance: Annotated[dict[Name, Number], Meta(max_length=MAX_ITEMS)] = {}


class Recorded(Struct):
    recorded: int
