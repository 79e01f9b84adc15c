"""Recalling memories, and saying which of them helped."""

from typing import Annotated

from msgspec import UNSET, Struct, UnsetType

from salience_protocol.common import Count, Items, Limit, Name, Params, Text, about


class RecallParams(Params, kw_only=True):
    query: Annotated[Text | None, about("The prompt. Without one: what a new session needs.")] = None
    project: Annotated[Name | None, about("Sees its memories, and those without a project.")] = None
    session_id: Annotated[Name | None, about("Turns on the cooldown.")] = None
    limit: Limit = 5
    max_tokens: Count = 1500
    gate: Annotated[bool, about("False fills the limit with the best there is.")] = True
    explain: bool = False
    include_simulated: bool = False


class Recalled(Struct):
    id: str
    text: str
    score: float
    source: str
    simulated: bool
    why: dict[str, float] | UnsetType = UNSET
    confidence: float | UnsetType = UNSET


class Dropped(Struct):
    id: str
    reason: str
    confidence: float | None = None


class RecallResult(Struct):
    recall_id: str
    memories: list[Recalled]
    text: str
    tokens: int
    dropped: list[Dropped]


class FeedbackParams(Params, kw_only=True):
    recall_id: Annotated[Name, about("As the block names it.")]
    useful: Annotated[Items[Name], about("Ids of memories that helped, shown or not.")]
    harmful: Annotated[Items[Name], about("Ids of memories that misled.")] = []


class FeedbackResult(Struct):
    model_version: int
    predictor_ndcg: float | None
    baseline_ndcg: float | None


class ListRecallsParams(Params, kw_only=True):
    recall_id: Name | None = None
    project: Name | None = None
    session_id: Name | None = None
    limit: Limit = 20


class Shown(Struct):
    id: str
    score: float
    why: dict[str, float]


class LoggedRecall(Struct):
    recall_id: str
    created_at: str
    query: str | None
    project: str | None
    session_id: str | None
    memories: list[Shown] = []
    dropped: list[Dropped] = []
    useful: list[str] = []
    harmful: list[str] = []
    used: Annotated[list[str], about("What the agent's replies drew on, where no feedback came.")] = []


class LoggedRecalls(Struct):
    items: list[LoggedRecall]


class ResetSessionParams(Params, kw_only=True):
    session_id: Name


class ResetSessionResult(Struct):
    cleared: int
