"""The ways of finding notes. A new one is a function of the search, and a row here."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
from msgspec import Struct

from salience.arrays import Ints
from salience.delivery.candidates import Candidates
from salience.delivery.finders import context, standing, text, usage
from salience.delivery.moment import MomentKind
from salience.delivery.search import Search
from salience.notes.graph import TRAVERSAL

_ENOUGH = 32
_MOST_ROUNDS = 4


class Finder(Struct, frozen=True):
    source: str  # As a result names it.
    find: Callable[[Search], Ints]  # The places of visible notes, best first. Scope comes before any cut.
    at: Collection[MomentKind]
    leads: bool = False  # What it finds comes first, past the gate.


# A note is credited to the first that finds it. What needs no vector stands early, while the model is still reading.
FINDERS = [
    Finder("pinned", standing.pins, at={"start"}, leads=True),
    Finder("constraint", standing.constraints, at={"start"}, leads=True),
    Finder("prediction", standing.predicted, at={"start", "forecast"}),
    Finder(TRAVERSAL, context.constraints_of_named_entities, at={"prompt"}, leads=True),
    Finder("keywords", text.by_keywords, at={"prompt"}),
    Finder("meaning", text.by_meaning, at={"prompt"}),
    Finder(TRAVERSAL, context.of_named_entities, at={"prompt"}),
    Finder("date", context.of_named_period, at={"prompt"}),
    Finder("session", context.beside_hits, at={"prompt"}),
    Finder("usefulness", usage.useful_before, at={"prompt"}),
    Finder("recency", text.newest, at={"prompt"}),
]


def find(search: Search) -> Candidates:
    """About a hundred. Of copies, only the first found is kept."""
    finders = [finder for finder in FINDERS if search.moment.kind in finder.at] if search.visible.any() else []
    fingerprints = search.index["fingerprint"]
    first_found: dict[int, tuple[int, Finder]] = {}
    narrowed = search
    # Copies can crowd a finder, so look again without them until enough different notes are found.
    for _ in range(_MOST_ROUNDS):
        seen: set[int] = set()
        for finder in finders:
            places = finder.find(narrowed)
            seen.update(places.tolist())
            for place, fingerprint in zip(places.tolist(), fingerprints[places].tolist(), strict=True):
                first_found.setdefault(fingerprint, (place, finder))
        if len(first_found) >= min(len(seen), max(search.moment.limit, _ENOUGH)):
            break
        narrowed = replace(search, visible=search.visible & ~np.isin(fingerprints, list(first_found)))

    finder_at = dict(sorted(first_found.values(), key=lambda found: found[0]))
    return Candidates(
        search,
        places=np.array(list(finder_at), np.intp),
        sources=[finder.source for finder in finder_at.values()],
        leads=np.array([finder.leads for finder in finder_at.values()], bool),
    )
