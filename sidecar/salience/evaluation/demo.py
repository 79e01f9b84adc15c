"""`salience demo`: a host's story, on sample notes in a scratch store."""

import random
from collections.abc import Callable
from datetime import timedelta
from importlib.resources import as_file, files
from typing import Any

from salience.evaluation.streams import Remember, read_stream
from salience.ranking.metrics import ndcg
from salience.runtime.embedded import Embedded
from salience_protocol.values import format_time

_SESSIONS = 36
_PROMPT = "why does the label printer spit out blank pages?"
_SMALL_TALK = "thanks, that looks great"
_VAGUE_PROMPT = "anything to know about the database?"
_HABIT_ENTITY = "releases"
_HABIT_PROMPTS = (
    "I'm done with the booking form, wrapping up",
    "the stock page works now, let's finish",
    "that was the last fix for the reminders",
    "the invoice change is ready",
    "search is faster now, call it a day",
    "finished the new courier screen",
)

Say = Callable[[str], None]


class Demo:
    def __init__(self, sidecar: Embedded, say: Say) -> None:
        with as_file(files(__package__) / "sample.jsonl") as path:
            notes = [event for event in read_stream(path).events if isinstance(event, Remember)]
        self._sidecar, self._say = sidecar, say
        self._notes, self._now = {note.id: note for note in notes}, notes[-1].at

    def play(self) -> None:
        self._say("1. Notes go in. (The first run downloads a 23 MB model.)")
        self._call("remember", memories=[note.as_memory() for note in self._notes.values()])
        self._say(f"   {len(self._notes)} notes about an invented bike workshop's software are stored.")
        self._gate()
        self._feedback()
        self._scorer()

    def _call(self, method: str, **params: Any) -> Any:
        self._now += timedelta(minutes=1)
        return self._sidecar.call(method, now=format_time(self._now), **params)

    def _list(self, title: str, ranking: list[str], useful: set[str]) -> None:
        self._say(f"   {title}")
        for place, note_id in enumerate(ranking, 1):
            text = self._notes[note_id].text
            self._say(
                f"   {'*' if note_id in useful else ' '} {place}. {text if len(text) <= 88 else text[:85] + '...'}"
            )

    def _gate(self) -> None:
        for title, prompt in (
            ("2. A prompt draws the right note.", _PROMPT),
            ("3. Small talk draws nothing.", _SMALL_TALK),
            ("4. A repeat in the same session is cooled down.", _PROMPT),
        ):
            recall = self._call("recall", query=prompt, session_id="morning", explain=True)
            held_back = [item["id"] for item in recall["dropped"] if item["reason"] == "cooldown"]
            silence = f"(nothing: {', '.join(held_back)} is in the context already)" if held_back else "(nothing)"
            self._say(f"\n{title}\n   > {prompt}\n   " + (recall["text"] or silence).replace("\n", "\n   "))

    def _feedback(self) -> None:
        def recall() -> tuple[str, list[str]]:
            result = self._call("recall", query=_VAGUE_PROMPT, gate=False, limit=3)
            return result["recall_id"], [memory["id"] for memory in result["memories"]]

        self._say(f"\n5. Feedback moves the order. The third note (*) is the one that helps.\n   > {_VAGUE_PROMPT}")
        recall_id, ranking = recall()
        useful, rounds = ranking[-1], 0
        self._list("At first:", ranking, {useful})
        while ranking[0] != useful and rounds < _SESSIONS:
            self._call("feedback", recall_id=recall_id, useful=[useful])
            (recall_id, ranking), rounds = recall(), rounds + 1
        self._list(f"After feedback on {rounds} recalls:", ranking, {useful})

    def _scorer(self) -> None:
        """As a host that brings its own candidates, as Signet does."""
        ids, rng = list(self._notes), random.Random(0)
        useful = {note.id for note in self._notes.values() if note.entity == _HABIT_ENTITY}
        *practised, unseen = _HABIT_PROMPTS

        def show(title: str) -> None:
            ranking = [entry["id"] for entry in self._call("score", context_text=unseen, candidate_ids=ids)["scores"]]
            self._list(f"{title} (NDCG@10 {ndcg(ranking, dict.fromkeys(useful, 1.0)):.2f}):", ranking[:4], useful)

        self._say("\n6. The scorer learns a habit that no wording reveals: finished work needs the release notes (*).")
        self._say(f"   > {unseen}")
        show("Before learning")
        for _ in range(_SESSIONS):
            candidates = rng.sample(ids, 25)
            labels = [float(note_id in useful) for note_id in candidates]
            self._call("train", context_text=rng.choice(practised), candidate_ids=candidates, labels=labels)
        show(f"After {_SESSIONS} sessions with other prompts")
