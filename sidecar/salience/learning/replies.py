"""`observe_output`: weak feedback from the agent's own replies, for hosts that never call `feedback`."""

from collections import defaultdict
from itertools import pairwise

from salience.delivery import focus
from salience.delivery.backlog import Backlog
from salience.engine import Engine
from salience.learning import labels, steps
from salience.notes.sql import notes_by_key
from salience.search.query import QUERY_END_BYTES
from salience.text.markup import without_blocks
from salience.text.terms import terms_of
from salience.text.words import ends, sentences, words
from salience_protocol.anticipation import ObserveOutputParams, ObserveOutputResult

_MEMORIES_CONSIDERED = 100
_MOST_OF_IT, _PART_OF_IT = 0.6, 0.3
_DISMISSALS = (
    "outdated",
    "out of date",
    "no longer",
    "not relevant",
    "irrelevant",
    "n't apply",
    "not apply",
    "stale",
)


def observe_output(engine: Engine, params: ObserveOutputParams) -> ObserveOutputResult:
    """Show Salience the agent's reply. Injected memories that it drew on count as lightly useful."""
    agent_id, reply = params.agent_id, ends(without_blocks(params.text), QUERY_END_BYTES).strip()
    model = engine.embedder.model() if reply else None
    vector = model.embed_query(reply).vector if model else None
    passages = _passages(reply)
    with engine.part(Backlog).writing() as db:
        recall_of = labels.injected(db, agent_id, params.session_id, _MEMORIES_CONSIDERED)
        recalls = {key: labels.read(db, key) for key in set(recall_of.values())}
        rows, used = notes_by_key(db, recall_of), defaultdict(list)
        for key, recall_key in recall_of.items():
            if drew_on(passages, rows[key].text, prompt=recalls[recall_key].text):
                used[recall_key].append(key)
        for recall_key, keys in used.items():
            recall = recalls[recall_key]
            # Explicit feedback stands, and a use that is seen twice counts once.
            if (recall.lesson is None or recall.weak) and not recall.labels.keys() >= set(keys):
                recall.weak = True
                labels.relabel(db, agent_id, recall, recall.labels | dict.fromkeys(keys, 1), params.now)
                steps.learn(engine, agent_id, recall, params.now, has_taught=False)
        if model and vector is not None:
            focus.move(db, agent_id, params.session_id, model.identity, vector, params.now)
    return ObserveOutputResult([rows[key].id for keys in used.values() for key in keys])


def _terms(text: str) -> set[str]:
    return {term for word in set(words(text)) for term in terms_of(word)}


def _passages(reply: str) -> list[set[str]]:
    """The terms of each two sentences in a row. Words strewn over a long reply prove nothing."""
    said = [set() if any(cue in s.lower() for cue in _DISMISSALS) else _terms(s) for s in sentences(reply)]
    return [first | second for first, second in pairwise([*said, set()])]


def drew_on(passages: list[set[str]], memory: str, *, prompt: str) -> bool:
    """Whether a passage repeats what one of the memory's sentences adds to the prompt.

    Any reply echoes its prompt, so the prompt's own terms are no evidence. A false use teaches the wrong
    thing, so a paraphrase that shares few words is let go.
    """
    asked = _terms(prompt)
    for claim in map(_terms, sentences(ends(memory, QUERY_END_BYTES))):
        news = claim - asked or claim
        # A reply that gives another number contradicts the memory.
        numbers = {term for term in news if term.isdigit()}
        for passage in passages:
            repeated = news & passage
            if len(claim & passage) < 2 or (
                numbers and not numbers & passage and any(map(str.isdigit, passage - asked))
            ):
                continue
            if len(repeated) >= (_PART_OF_IT if len(repeated) >= 3 or numbers & passage else _MOST_OF_IT) * len(news):
                return True
    return False
