"""A query, read against an index: its terms, their rarity, and its vectors."""

import apsw
import numpy as np
from msgspec import Struct

from salience.arrays import Floats, Ints, Mask, best_first
from salience.embedding.model import Embedding, Model
from salience.search.index import Index, Postings
from salience.search.typos import mended
from salience.text import stop_words
from salience.text.markup import without_blocks
from salience.text.terms import terms_of
from salience.text.words import ends, is_latin, is_stop_word, sentences, words, words_and_parts

QUERY_END_BYTES = 8 << 10
_LONG_PASTE_WORDS, _LONG_PROSE_WORDS, _PART_WORDS = 48, 120, 30
_K1, _B = 1.2, 0.75  # BM25 (Robertson and Zaragoza, 2009), at its usual values.
_UNSEEN_ROWS = 100  # Rarity is judged as if the store had this many more, or ten notes would say little.
_COSINE_OF_SAME_WORDS = 0.7


class Passage(Struct):
    """The query, or a part of a long one that may be its point. The arrays have an entry a term."""

    index: Index
    text: str
    terms: list[str]
    postings: list[Postings]
    idf: Floats
    rarity: Floats  # The IDF scaled to 0-1.
    bm25: Floats  # Of every row.
    vector: Floats | None
    word_vectors: Floats | None  # Zeros for a term that has none.
    legibility: float  # The share of it that the model can read, from 0 to 1.

    def held(self, places: Ints) -> Mask:
        """(terms, places): which rows hold which terms."""
        held = np.zeros((len(self.terms), len(places)), bool)
        for row, postings in zip(held, self.postings, strict=True):
            if len(postings.places):
                row[:] = postings.places.take(postings.places.searchsorted(places), mode="clip") == places
        return held

    def coverage(self, places: Ints) -> Floats:
        """The share of the terms that each row holds, by rarity. A term that no row holds counts half."""
        weights = self.rarity * [1.0 if len(postings.places) else 0.5 for postings in self.postings]
        share: Floats = weights @ self.held(places) / max(weights.sum(), 1e-9)
        return share

    def similarity(self, places: Ints) -> Floats:
        """The cosine. Where the model cannot read the query, or a row has no vector, shared words stand in."""
        if self.vector is None or self.index.vectors is None:
            return _COSINE_OF_SAME_WORDS * self.coverage(places)
        cosines: Floats = self.index.vectors.rows(places) @ self.vector
        trust = self.legibility * self.index.vectors.has(places)
        if (trust < 1).any():
            cosines = trust * cosines + (1 - trust) * _COSINE_OF_SAME_WORDS * self.coverage(places)
        return cosines

    def by_keywords(self, among: Mask, count: int) -> Ints:
        matching = np.flatnonzero((self.bm25 > 0) & among)
        return matching[best_first(self.bm25[matching], count)]

    def by_meaning(self, among: Mask, count: int) -> Ints:
        if self.vector is None or self.index.vectors is None:
            return np.zeros(0, np.intp)
        return self.index.vectors.nearest(self.vector, among, count)


def read_query(db: apsw.Connection, index: Index, model: Model | None, query: str) -> list[Passage]:
    """The whole first. A question before or after a pasted log would drown in it, and is also read alone."""
    text = without_blocks(ends(query, QUERY_END_BYTES))
    text = mended(db, index, model, text) if model and len(index) else text
    parts = [text]
    if len(words(text)) > (_LONG_PASTE_WORDS if text.count("\n") >= 3 else _LONG_PROSE_WORDS):
        said = sentences(text)
        first, last = said[0].split()[:_PART_WORDS], said[-1].split()[-_PART_WORDS:]
        parts = list(dict.fromkeys(["\n".join(dict.fromkeys(text.splitlines())), " ".join(last), " ".join(first)]))
    embeddings = list(model.embed(parts)) if model else [None] * len(parts)
    return [_passage(db, index, model, *part) for part in zip(parts, embeddings, strict=True)]


def _passage(db: apsw.Connection, index: Index, model: Model | None, text: str, embedding: Embedding | None) -> Passage:
    said = words_and_parts(text)
    word_of = {term: word for word in dict.fromkeys(said) for term in terms_of(word)}
    postings = [index.postings(db, term) for term in word_of]
    holders, rows = np.array([len(p.places) for p in postings]), np.count_nonzero(index["alive"])
    idf = np.log((rows + 1) / (holders + 0.5))
    rarity = np.log((rows + _UNSEEN_ROWS + 1) / (holders + 0.5)) / np.log((rows + _UNSEEN_ROWS + 1) / 0.5)
    passage = Passage(index, text, list(word_of), postings, idf, rarity, _bm25(index, postings, idf), None, None, 0)
    if model and embedding:
        by_word, none = dict(zip(embedding.words, embedding.word_vectors, strict=True)), 0 * embedding.vector
        passage.vector = embedding.vector
        passage.word_vectors = np.array([by_word.get(w, none) for w in word_of.values()]).reshape(-1, model.width)
        passage.legibility = _legibility(said, list(word_of.values()))
        if passage.legibility < 1 and model.reads_other_languages:
            passage.legibility = 1.0
    return passage


def _legibility(said: list[str], term_words: list[str]) -> float:
    """For a model that knows English alone, and finds any two texts in another language alike."""
    function_words = [word in stop_words.ENGLISH for word in said if is_stop_word(word)]
    if function_words.count(False) > max(function_words.count(True), len(said) // 8):
        return 0.0
    spelled = [is_latin(word) for word in term_words or said if not word.isdigit()]
    return sum(spelled) / len(spelled) if spelled else float(bool(said))


def _length_penalties(index: Index) -> Floats:
    lengths = index["term_count"]
    mean = lengths.sum(where=index["alive"]) / max(1, np.count_nonzero(index["alive"]))
    penalties: Floats = (_K1 * (1 - _B + _B * lengths / max(float(mean), 1))).astype(np.float32)
    return penalties


def _bm25(index: Index, postings: list[Postings], idf: Floats) -> Floats:
    scores, penalties = np.zeros(len(index), np.float32), index.derived(_length_penalties)
    for term, weight in zip(postings, idf.tolist(), strict=True):
        scores[term.places] += weight * (_K1 + 1) * term.counts / (term.counts + penalties[term.places])
    return scores
