"""A moment, opened against the notes: all that the finders go by. Each part is worked out once, if at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import apsw
import numpy as np

from salience.arrays import Floats, Ints, Mask, best_first
from salience.delivery import focus, predictions
from salience.delivery.dates import named_period
from salience.delivery.entities import named_entities
from salience.delivery.experience import Experience, Experiences
from salience.delivery.focus import Focus
from salience.delivery.moment import Moment
from salience.embedding.spec import Spec
from salience.engine import Engine
from salience.notes.catalogue import NOTES, scope
from salience.search.index import Index
from salience.search.indexes import Indexes
from salience.search.query import Query, Reading
from salience.store.vectors import WordVectors

_KEYWORD_HITS, _MEANING_HITS = 40, 20


@dataclass
class Search:
    moment: Moment
    spec: Spec
    db: apsw.Connection
    index: Index
    visible: Mask  # By place: the notes in scope.
    readings: list[Reading]  # The whole text first. There are none without a text, or without notes.
    embedder: str | None
    words: WordVectors | None
    experience: Experience

    @property
    def whole(self) -> Reading:
        return self.readings[0]

    @property
    def vector(self) -> Floats | None:
        return self.whole.vector if self.readings else None

    @cached_property
    def keyword_hits(self) -> list[Ints]:
        """For each reading, best first."""
        count = max(self.moment.limit, _KEYWORD_HITS)
        return [reading.by_keywords(self.visible, count) for reading in self.readings]

    @property
    def meaning_hits_wanted(self) -> int:
        return max(self.moment.limit, _MEANING_HITS)

    @cached_property
    def meaning_hits(self) -> list[Ints]:
        """For each reading, best first. This waits for the model."""
        return [reading.by_meaning(self.visible, self.meaning_hits_wanted) for reading in self.readings]

    @cached_property
    def entities(self) -> list[int]:
        """The codes of those that the text names."""
        return named_entities(self.index, self.whole.text) if self.readings else []

    @cached_property
    def period_s(self) -> tuple[float, float] | None:
        """The start and end of the period that the text names."""
        period = named_period(self.whole.text, self.moment.now)
        return period and (period[0].timestamp(), period[1].timestamp())

    @cached_property
    def likeness(self) -> Floats:
        """For each label of the experience, how like this moment its own was: 1 for the same, near 0 for another."""
        cosines = self.experience.cosines(self.whole.vector) * self.whole.legibility
        by_lesson: Floats = np.exp(self.spec.cosines.likeness_sharpness * (cosines - 1))
        return by_lesson[self.experience.lessons]

    @cached_property
    def project_weights(self) -> Floats:
        return predictions.load_weights(self.db, self.moment.agent_id, self.moment.project).weights

    @cached_property
    def by_prediction(self) -> Ints:
        """Every visible note, the likeliest to be needed first, and the newer first among equals."""
        places = np.flatnonzero(self.visible)[::-1]
        places = places[best_first(self.index["created_s"][places])]
        components = predictions.components(self.index, places, self.moment.now.timestamp())
        return places[best_first((components * self.project_weights).sum(axis=1))]

    @cached_property
    def focus(self) -> Focus | None:
        moment = self.moment
        if self.embedder is None or moment.session_id is None:
            return None
        return focus.load(self.db, moment.agent_id, moment.session_id, self.embedder, moment.now)


@contextmanager
def searching(engine: Engine, moment: Moment, query: Query | None) -> Iterator[Search]:
    """The search lasts as long as its view of the store."""
    with engine.part(Indexes).reading(NOTES, moment.agent_id) as (db, index):
        visible = scope(index, moment.project, include_simulated=moment.with_simulated)
        readings = query.read(db, index) if query and visible.any() else []
        vectors = index.vectors if readings else None
        embedder = vectors.embedder if vectors else None
        yield Search(
            moment=moment,
            spec=engine.embedder.spec,
            db=db,
            index=index,
            visible=visible,
            readings=readings,
            embedder=embedder,
            words=WordVectors(db, vectors.embedder, vectors.width) if vectors else None,
            experience=engine.part(Experiences).of(db, moment.agent_id, embedder) if readings else Experience([]),
        )
