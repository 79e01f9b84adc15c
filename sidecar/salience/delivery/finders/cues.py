"""Finders that go by a note's cues."""

from salience.arrays import NO_PLACES, Ints
from salience.delivery.search import Search

_BY_KEYWORDS, _BY_MEANING = 12, 24  # Cues, of which several are often one note's.


def by_keywords(search: Search) -> Ints:
    return search.cues.notes_by_keywords(search.visible, _BY_KEYWORDS) if search.cues else NO_PLACES


def by_meaning(search: Search) -> Ints:
    return search.cues.notes_by_meaning(search.visible, _BY_MEANING) if search.cues else NO_PLACES


def of_this_moment(search: Search) -> Ints:
    """The notes that feedback named at this very moment."""
    notes = search.cues.owners[search.same_moments] if search.cues else NO_PLACES
    return notes[search.visible[notes]]
