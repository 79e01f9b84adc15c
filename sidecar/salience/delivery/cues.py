"""A moment against the cues. They are an index of their own, in which each row points to its note."""

import apsw
import numpy as np
from msgspec import Struct

from salience.arrays import Floats, Ints, Mask
from salience.search.index import Index
from salience.search.matching import Match, match
from salience.search.query import Reading
from salience.store.vectors import WordVectors

_CLOSEST_CUES = 4  # Of each note. The rest are for other moments, and would only dilute these.


class CueMatch(Struct):
    """One reading against the candidates' closest cues. Those of one candidate lie together."""

    match: Match
    places: Ints  # In the cues' index.
    owners: Ints  # For every cue in that index, the place of its note.
    rows: Ints  # The candidates that have cues.
    starts: Ints  # Where the cues of each of those start.

    def joined(self, own: Floats, of_cues: Floats, by: np.ufunc = np.maximum) -> Floats:
        """For each candidate, its own value with those of its cues. The last axes are by candidate, and by cue."""
        together = own.copy()
        together[..., self.rows] = by(own[..., self.rows], by.reduceat(of_cues, self.starts, axis=-1))
        return together


class Cues:
    def __init__(self, db: apsw.Connection, index: Index, notes: Index, readings: list[Reading]) -> None:
        self._index = index
        self._readings = [Reading(db, index, reading.text, reading.query) for reading in readings]
        self._words = WordVectors(db, index.vectors) if index.vectors else None
        self._owners, has_note = notes.locate(index["note"])
        self._alive = index["alive"] & has_note

    def notes_by_keywords(self, visible: Mask, count: int) -> Ints:
        among = self._alive & visible[self._owners]
        return self._owners.take(np.concatenate([reading.by_keywords(among, count) for reading in self._readings]))

    def notes_by_meaning(self, visible: Mask, count: int) -> Ints:
        among = self._alive & visible[self._owners]
        return self._owners.take(np.concatenate([reading.by_meaning(among, count) for reading in self._readings]))

    def of(self, note_places: Ints, reading_number: int) -> CueMatch | None:
        """None if no candidate has a cue."""
        places = np.flatnonzero(self._alive & np.isin(self._owners, note_places))
        if not len(places):
            return None
        reading = self._readings[reading_number]
        places = places[np.lexsort([-reading.similarity(places), self._owners[places]])]
        rank_in_its_note = np.arange(len(places)) - self._owners[places].searchsorted(self._owners[places])
        places = places[rank_in_its_note < _CLOSEST_CUES]
        cued, starts = np.unique(self._owners[places], return_index=True)
        matched = match(reading, places, self._words)
        return CueMatch(matched, places, self._owners, note_places.searchsorted(cued), starts)
