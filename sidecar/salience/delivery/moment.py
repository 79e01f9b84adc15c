"""What comes in: a point in an agent's work, at which something stored may be needed."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from salience.documents.profiles import Limits

# A `forecast` asks what will be needed next, with no text to go by.
MomentKind = Literal["prompt", "start", "forecast"]
NO_BUDGET = 2**53


class Moment(Struct, frozen=True, kw_only=True):
    kind: MomentKind
    agent_id: str
    now: datetime
    text: str = ""
    project: str | None = None  # None sees every project, and "" only what has none.
    session_id: str | None = None

    # What the host wants of it.
    limit: int = 5
    max_tokens: int = 1500
    is_gated: bool = True
    with_simulated: bool = False
    documents: Limits | None = None  # With None, no chunks are looked for.
    domains: list[str] = []
