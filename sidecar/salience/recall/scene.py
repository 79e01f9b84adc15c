"""What a recall knows: first of its query, then of its candidates. Each measure is worked out once."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, reduce

import apsw
import numpy as np
from msgspec import Struct

from salience.anticipation.focus import Focus
from salience.anticipation.predictions import components
from salience.arrays import Floats, Ints, Mask, best_first
from salience.ranking.metrics import standardised
from salience.recall.dates import named_period
from salience.recall.entities import named_entities
from salience.recall.experience import Experience
from salience.search.index import NO_NAME, Index
from salience.search.query import Passage
from salience.store.vectors import WordVectors

# What a shared term counts for, as a cosine: beside a word's vector, and in place of one.
_SHARED_TERM, _SHARED_TERM_ALONE = 0.55, 0.8
_LIKENESS_SHARPNESS = 7
_VERSION_COSINE, _MOST_VERSIONS = 0.75, 128
_GOOD_MATCH = 0.45


class Sessions(Struct):
    """For each place, that of the memory written just before and after it in its session, or -1."""

    before: Ints
    after: Ints


def sessions(index: Index) -> Sessions:
    members = np.flatnonzero(index["alive"] & (index["session"] != NO_NAME))
    members = members[np.argsort(index["session"][members], kind="stable")]
    together = np.diff(index["session"][members]) == 0
    earlier, later = members[:-1][together], members[1:][together]
    found = Sessions(np.full(len(index), -1, np.int32), np.full(len(index), -1, np.int32))
    found.before[later], found.after[earlier] = earlier, later
    return found


@dataclass
class Ask:
    db: apsw.Connection
    index: Index
    visible: Mask
    passages: list[Passage]
    now: datetime
    experience: Experience
    project_weights: Floats
    focus: Focus | None

    @property
    def text(self) -> str:
        return self.passages[0].text

    @cached_property
    def words(self) -> WordVectors | None:
        matrix = self.index.vectors
        return WordVectors(self.db, matrix.embedder, matrix.width) if matrix else None

    @cached_property
    def entities(self) -> list[int]:
        return named_entities(self.index, self.text)

    @cached_property
    def period_s(self) -> tuple[float, float] | None:
        period = named_period(self.text, self.now)
        return period and (period[0].timestamp(), period[1].timestamp())

    @cached_property
    def likeness(self) -> Floats:
        """For each label, how like this query its own was: 1 for the same, near 0 for another topic."""
        cosines = self.experience.cosines(self.passages[0].vector) * self.passages[0].legibility
        likeness: Floats = np.exp(_LIKENESS_SHARPNESS * (cosines - 1))
        return likeness[self.experience.lessons]


class Match(Struct):
    """A passage against the candidates."""

    passage: Passage
    similarity: Floats
    held: Mask  # (terms, candidates)
    best: Floats  # (terms, candidates): each term's best match in each.
    mean: Floats  # Of those, rare terms counting most.
    echo: Floats  # How much of each candidate the passage touches on.


@dataclass
class Scene:
    ask: Ask
    places: Ints  # The candidates, in rising order.

    def __getitem__(self, column: str) -> Floats:
        return self.ask.index[column][self.places]

    @cached_property
    def matches(self) -> list[Match]:
        return [self._match(passage) for passage in self.ask.passages]

    @cached_property
    def vectors(self) -> Floats | None:
        return self.ask.index.vectors.rows(self.places) if self.ask.index.vectors else None

    def cosines(self, some: Ints, others: Ints) -> Floats:
        """(some, others), between candidates, or zeros where the model cannot read the topic."""
        if self.vectors is None or self.ask.passages[0].legibility < 1:
            return np.zeros((len(some), len(others)))
        return self.vectors[some] @ self.vectors[others].T

    @cached_property
    def versions(self) -> tuple[Ints, Ints]:
        """Pairs of candidates that match the query in the same words, and say little else."""
        held = self.matches[0].held
        counts = held.sum(axis=0)
        on_point = np.flatnonzero((counts >= max(1, min(2, len(held)))) & (2 * counts >= len(held)))
        if len(on_point) < 2:
            return on_point[:0], on_point[:0]
        on_point = on_point[best_first(self.relevance[on_point], _MOST_VERSIONS)]
        terms, counts = held[:, on_point].astype(np.float32), counts[on_point]
        shared, is_terse = terms.T @ terms, 2 * counts >= self["term_count"][on_point]
        is_alike = (self.cosines(on_point, on_point) > _VERSION_COSINE) | np.outer(is_terse, is_terse)
        ones, others = np.nonzero((shared == counts) & (shared == counts[:, None]) & is_alike)
        return on_point[ones], on_point[others]

    @cached_property
    def is_named(self) -> Mask:
        return np.isin(self["entity"], self.ask.entities) if self.ask.entities else np.zeros(len(self.places), bool)

    @cached_property
    def keywords(self) -> Floats:
        return _best_of([match.passage.bm25[self.places] for match in self.matches], least_spread=0.5)

    @cached_property
    def meaning(self) -> Floats:
        return _best_of([match.similarity for match in self.matches], least_spread=0.05)

    @cached_property
    def word_match(self) -> Floats:
        return _best_of([match.mean for match in self.matches], least_spread=0.03)

    @cached_property
    def weakness(self) -> float:
        """0 if some candidate matches the query's words well, and 1 if none does better than by chance."""
        return min(max(7 * (_GOOD_MATCH - float(self.matches[0].mean.max())), 0), 1)

    @cached_property
    def relevance(self) -> Floats:
        """By the text alone, and 0 for a candidate that is no better than the average."""
        fused: Floats = np.maximum(0.6 * self.word_match + 0.2 * self.keywords + 0.2 * self.meaning, 0)
        return fused

    @cached_property
    def length(self) -> Floats:
        return standardised(np.log1p(self["term_count"]), least_spread=0.3)

    @cached_property
    def components(self) -> Floats:
        return components(self.ask.index, self.places, self.ask.now.timestamp())

    @cached_property
    def before(self) -> Ints:
        return self.ask.index.derived(sessions).before[self.places]

    @cached_property
    def after(self) -> Ints:
        return self.ask.index.derived(sessions).after[self.places]

    def look_up(self, values: Floats, places: Ints) -> Floats:
        """The last axis of `values` is by candidate. 0 where a place is -1, or no candidate's."""
        at = self.places.searchsorted(places)
        return np.where(self.places.take(at, mode="clip") == places, values.take(at, axis=-1, mode="clip"), 0.0)

    def tally(self, amounts: Floats) -> Floats:
        """An amount for each of the experience's labels, summed for each candidate."""
        experience = self.ask.experience
        return experience.at_keys(experience.by_memory(amounts), self.ask.index["key"][self.places])

    def _match(self, passage: Passage) -> Match:
        index, held = self.ask.index, passage.held(self.places)
        best, echo = _SHARED_TERM_ALONE * held, np.zeros(len(self.places), np.float32)
        if index.vectors and self.ask.words and passage.word_vectors is not None:
            cosines, echo = self.ask.words.matches(index["key"][self.places], passage.word_vectors)
            is_compared = np.outer(passage.word_vectors.any(axis=1), index.vectors.has(self.places))
            best = np.where(is_compared, np.maximum(cosines, _SHARED_TERM * held), best)
        return Match(passage, passage.similarity(self.places), held, best, passage.shares @ best, echo)


def _best_of(by_passage: list[Floats], least_spread: float) -> Floats:
    return reduce(np.maximum, (standardised(values, least_spread) for values in by_passage))
