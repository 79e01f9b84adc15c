"""Chunks on the path: the documents' search finds and ranks them, and they are judged here."""

from salience.delivery import budget
from salience.delivery.items import Verdict, shown
from salience.delivery.moment import Moment
from salience.documents.profiles import Limits
from salience.documents.search import find
from salience.engine import Engine
from salience.search.query import Query


def judge(engine: Engine, moment: Moment, query: Query, limits: Limits, *, with_core: bool = False) -> list[Verdict]:
    """The best within a provider's limits. Core sources are left out where they are injected whole."""
    found = find(engine, moment.agent_id, query, moment.domains, limits, with_core=with_core)
    verdicts = [Verdict(chunk, score=chunk.score) for chunk in found]
    return shown(budget.filled(verdicts, limits.max_tokens, limits.markup))
