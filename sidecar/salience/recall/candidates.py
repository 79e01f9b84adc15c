"""Gathering about a hundred candidates. Scope comes before every cut."""

from collections.abc import Iterator

import numpy as np

from salience.arrays import Ints, Mask, best_first
from salience.memories.features import TRAVERSAL
from salience.recall.scene import Ask, sessions

_BY_KEYWORDS, _BY_MEANING, _BY_USEFULNESS, _BY_FACET, _WITH_NEIGHBOURS = 40, 30, 40, 15, 10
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

    best = []
    for passage in ask.passages:
        by_keywords = passage.by_keywords(visible, max(wanted, _BY_KEYWORDS))
        by_meaning = passage.by_meaning(visible, max(wanted, _BY_MEANING))
        best += [by_keywords[:_WITH_NEIGHBOURS], by_meaning[: _WITH_NEIGHBOURS // 2]]
        yield from (("keywords", by_keywords), ("meaning", by_meaning))

    facets = {TRAVERSAL: is_named}
    if period := ask.period_s:
        facets["date"] = visible & (index["created_s"] >= period[0]) & (index["created_s"] < period[1])
    for source, among in facets.items():
        if among is not None:
            yield source, np.append(whole.by_keywords(among, _BY_FACET), whole.by_meaning(among, _BY_FACET))

    neighbours, hits = index.derived(sessions), np.concatenate(best)
    beside = np.append(neighbours.after[hits], neighbours.before[hits])
    yield "session", beside[(beside >= 0) & visible[beside]]

    experience = ask.experience
    usefulness = experience.by_memory(experience.useful * (0.5 ** (experience.lessons_ago / 30) + 20 * ask.likeness))
    places, is_stored = index.locate(experience.keys)
    usable = np.flatnonzero(is_stored & (usefulness > 0) & visible[places])
    yield "usefulness", places[usable[best_first(usefulness[usable], _BY_USEFULNESS)]]

    # Without a model, or with a query of stop words, the searches may come back short.
    if len(by_meaning) < max(wanted, _BY_MEANING) or len(index) <= _FEWEST:
        yield "recency", np.flatnonzero(visible)[::-1][: max(wanted, _FEWEST)]
