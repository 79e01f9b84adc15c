"""A loaded ONNX model, which gives a vector for a text and one for each of its words."""

import functools
import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
from msgspec import Struct

from salience.arrays import Floats, Ints, unit
from salience.text.words import ends, has_meaning, words_and_marks

_WINDOW = 254  # Word pieces: with its two markers, the 256 that MiniLM was trained on.
_TEXT_END_BYTES = 32 << 10
_MOST_WORDS = 256
_TRANSLATION_COSINE = 0.5
_THREADS = min(4, os.cpu_count() or 1)


class Embedding(Struct):
    """`word_vectors` has a row for each of `words`, which are folded and distinct. All are unit vectors."""

    vector: Floats
    words: list[str]
    word_vectors: Floats


class _Pieces(Struct):
    """A tokenised text. `owners` has, for each piece, its place in `words`, or -1."""

    windows: Sequence[Ints]
    words: list[str]
    owners: Ints


class Model:
    def __init__(self, tokenizer_path: Path, model_path: Path, heed: Callable[[], None]) -> None:
        import onnxruntime
        import tokenizers

        self._heed = heed
        tokenizers.set_max_threads(1)
        self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer_path).compile()
        markers = self._tokenizer.encode_batch([""], padding=None, truncation=None)[0].ids
        self._opening, self._closing = markers[:-1], markers[-1:]

        # One thread a run, and runs side by side: that is faster than splitting a run, and never spins.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._session = onnxruntime.InferenceSession(str(model_path), options, ["CPUExecutionProvider"])
        self._input_names = [entry.name for entry in self._session.get_inputs()]
        self._pool = ThreadPoolExecutor(_THREADS)
        self.width: int = self._run(np.array(markers)).shape[1]

        digest = hashlib.sha256(tokenizer_path.read_bytes())
        with model_path.open("rb") as file:
            self.identity = hashlib.file_digest(file, lambda: digest).hexdigest()[:12]

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None

    @functools.cached_property
    def reads_other_languages(self) -> bool:
        """Whether a sentence is close to its translation."""
        english, russian = self.embed(["The server is down again", "Сервер снова не работает"])
        return bool(english.vector @ russian.vector > _TRANSLATION_COSINE)

    def embed_one(self, text: str) -> Embedding:
        pieces = self._tokenize(text)
        run = self._pool.map if len(pieces.windows) > 1 else map
        return self._pool_pieces(pieces, list(run(self._run, pieces.windows)))

    def embed(self, texts: Sequence[str]) -> Iterator[Embedding]:
        """In order, on every core, holding only a few at a time."""
        if len(texts) == 1:
            yield self.embed_one(texts[0])
            return
        running: deque[tuple[_Pieces, list[Future[Floats]]]] = deque()
        for count, text in enumerate(texts, 1):
            pieces = self._tokenize(text)
            running.append((pieces, [self._pool.submit(self._run, window) for window in pieces.windows]))
            ahead = 0 if count == len(texts) else 3 * _THREADS
            while sum(len(runs) for _, runs in running) > ahead:
                pieces, runs = running.popleft()
                yield self._pool_pieces(pieces, [run.result() for run in runs])

    def _tokenize(self, text: str) -> _Pieces:
        # Word by word, because the tokenizer gives no offsets.
        written = words_and_marks(ends(text, _TEXT_END_BYTES))
        encodings = self._tokenizer.encode_batch(written, add_special_tokens=False, padding=None, truncation=None)
        ids = [encoding.ids for encoding in encodings]
        folded = [word.casefold() for word in written]
        words = _distinct(word for word, own in zip(folded, ids, strict=True) if own and has_meaning(word))
        places = {word: place for place, word in enumerate(words)}
        owners = [places.get(word, -1) for word, own in zip(folded, ids, strict=True) for _ in own]
        flat = list(chain.from_iterable(ids))
        parts = np.array_split(flat, -(-len(flat) // _WINDOW) or 1)
        windows = [np.array([*self._opening, *part.tolist(), *self._closing], np.int64) for part in parts]
        return _Pieces(windows, words, np.array(owners, np.intp))

    def _run(self, window: Ints) -> Floats:
        """One window a run: in a batch, a quantised model's vectors would depend on their neighbours."""
        self._heed()
        ids = window[None]
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Floats = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        return states

    def _pool_pieces(self, pieces: _Pieces, states: list[Floats]) -> Embedding:
        vector = unit(np.sum([window.sum(axis=0) for window in states], axis=0))
        inner = np.concatenate([window[len(self._opening) : -1] for window in states])
        order = np.argsort(pieces.owners, kind="stable")
        starts = np.searchsorted(pieces.owners[order], np.arange(len(pieces.words)))
        return Embedding(vector, pieces.words, unit(np.add.reduceat(inner[order], starts)))


def _distinct(words: Iterable[str]) -> list[str]:
    """Of very many, the first and the last: the point of a long text is often at its end."""
    found = list(dict.fromkeys(words))
    return found if len(found) <= _MOST_WORDS else found[: _MOST_WORDS // 2] + found[-_MOST_WORDS // 2 :]
