"""Gathering about a hundred candidates. Scope comes before every cut."""

from collections.abc import Iterator

import numpy as np

from salience.arrays import Ints, Mask, best_first
from salience.memories.features import TRAVERSAL
from salience.recall.scene import Ask, sessions
from salience.search.index import Index

_BY_KEYWORDS, _BY_MEANING, _BY_USEFULNESS, _BY_FACET, _WITH_NEIGHBOURS = 40, 20, 40, 15, 12
_FEWEST = 64


def gather(ask: Ask, wanted: int) -> dict[int, str]:
    """Each candidate's place, and the search that first found it. Of copies, only one is kept."""
    fingerprints, visible = ask.index["fingerprint"], ask.visible
    found: dict[int, tuple[int, str]] = {}
    # Copies can crowd a search, so look again without them until enough different ones are found.
    for _ in range(4):
        seen: set[int] = set()
        for source, places in _searches(ask, visible, wanted):
            seen.update(places.tolist())
            for place, fingerprint in zip(places.tolist(), fingerprints[places].tolist(), strict=True):
                found.setdefault(fingerprint, (place, source))
        if len(found) >= min(len(seen), max(wanted, _FEWEST // 2)):
            break
        visible = visible & ~np.isin(fingerprints, list(found))
    return dict(sorted(found.values()))


def _searches(ask: Ask, visible: Mask, wanted: int) -> Iterator[tuple[str, Ints]]:
    index, whole = ask.index, ask.passages[0]
    is_named = visible & np.isin(index["entity"], ask.entities) if ask.entities else None
    if is_named is not None:
        yield TRAVERSAL, np.flatnonzero(is_named & index["is_constraint"])

    # All that needs no vector comes first, while the model is still reading the query.
    by_keywords = [passage.by_keywords(visible, max(wanted, _BY_KEYWORDS)) for passage in ask.passages]
    beside_keywords = _neighbours(index, visible, [hits[:_WITH_NEIGHBOURS] for hits in by_keywords])
    yield "keywords", np.concatenate(by_keywords)
    if ask.words:
        ask.words.fetch(index["key"][np.concatenate([*by_keywords, beside_keywords])])

    by_meaning = [passage.by_meaning(visible, max(wanted, _BY_MEANING)) for passage in ask.passages]
    yield "meaning", np.concatenate(by_meaning)

    facets = {TRAVERSAL: is_named}
    if period := ask.period_s:
        facets["date"] = visible & (index["created_s"] >= period[0]) & (index["created_s"] < period[1])
    for source, among in facets.items():
        if among is not None:
            yield source, np.append(whole.by_keywords(among, _BY_FACET), whole.by_meaning(among, _BY_FACET))

    yield "session", beside_keywords
    yield "session", _neighbours(index, visible, [hits[: _WITH_NEIGHBOURS // 2] for hits in by_meaning])
    if ask.experience.lesson_count:
        yield "usefulness", _by_usefulness(ask, visible)

    # Without a model, or with a query of stop words, the searches may come back short.
    if len(by_meaning[0]) < max(wanted, _BY_MEANING) or len(index) <= _FEWEST:
        yield "recency", np.flatnonzero(visible)[::-1][: max(wanted, _FEWEST)]


def _neighbours(index: Index, visible: Mask, hits: list[Ints]) -> Ints:
    in_session, places = index.derived(sessions), np.concatenate(hits)
    beside: Ints = np.concatenate([in_session.after[places], in_session.before[places]])
    return np.extract((beside >= 0) & visible[beside], beside)


def _by_usefulness(ask: Ask, visible: Mask) -> Ints:
    """What was useful lately, or for queries like this one."""
    experience = ask.experience
    usefulness = experience.by_memory(experience.useful * (0.5 ** (experience.lessons_ago / 30) + 20 * ask.likeness))
    places, is_stored = ask.index.locate(experience.keys)
    usable = np.flatnonzero(is_stored & (usefulness > 0) & visible[places])
    return places[usable[best_first(usefulness[usable], _BY_USEFULNESS)]]
