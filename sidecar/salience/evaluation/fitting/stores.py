"""The stores that the notes' gate is tried in: whole, half-cued and small, since a user's may be any of these."""

import random
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from salience.evaluation.streams import Remember

_SMALL_SIZES = 1, 6, 12, 40
_MIXED_IMPORTANCE, _SMALL_IMPORTANCE = 0.5, 0.15
_CUED_SHARE, _KEPT_CUES_SHARE = 0.5, 0.75
_SHARE_WITH_THE_ANSWER = 0.7


class Stores(Struct):
    """Some notes, dealt out into one store or into many."""

    name: str
    importance: float
    parts: list[list[Remember]]

    def part_for(self, needed: set[str], rng: random.Random) -> int:
        """Mostly one that holds a needed note: a small store at random would hardly ever have it."""
        answering = [number for number, part in enumerate(self.parts) if any(note.id in needed for note in part)]
        is_answered = answering and rng.random() < _SHARE_WITH_THE_ANSWER
        return rng.choice(answering if is_answered else range(len(self.parts)))


def stores_of(notes: Sequence[Remember], rng: random.Random) -> Iterator[Stores]:
    def bare(some: Sequence[Remember]) -> list[Remember]:
        return [replace(note, cues=[]) for note in some]

    def thinned(note: Remember) -> Remember:
        cues = [cue for cue in note.cues if rng.random() < _KEPT_CUES_SHARE]
        return replace(note, cues=cues if rng.random() < _CUED_SHARE else [])

    yield Stores("no cues", 1, [bare(notes)])
    if any(note.cues for note in notes):
        yield Stores("cues", 1, [list(notes)])
        yield Stores("half with cues", _MIXED_IMPORTANCE, [list(map(thinned, notes))])
    for size in (size for size in _SMALL_SIZES if size < len(notes)):
        shuffled = rng.sample(notes, len(notes))
        parts = [shuffled[start : start + size] for start in range(0, len(notes) - size + 1, size)]
        yield Stores(f"{size} notes", _SMALL_IMPORTANCE, [p if rng.random() < _CUED_SHARE else bare(p) for p in parts])
