"""A loaded ONNX model, which gives a vector for a text and one for each of its words."""

import functools
import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from msgspec import Struct

from salience.arrays import Floats, unit
from salience.text.words import ends, has_meaning, words_and_marks

_WINDOW = 254  # Word pieces: with its two markers, the 256 that MiniLM was trained on.
_TEXT_END_BYTES = 32 << 10
_MOST_WORDS = 256
_TRANSLATION_COSINE = 0.5
_THREADS = max(2, min(4, os.cpu_count() or 1))


class Embedding(Struct):
    """`word_vectors` has a row for each of `words`, which are folded and distinct. All are unit vectors."""

    vector: Floats
    words: list[str]
    word_vectors: Floats


class Pending(Struct):
    windows: int
    result: Callable[[], Embedding]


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
        self.width: int = self._run(markers).shape[1]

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

    def begin(self, text: str) -> Pending:
        """Start on another core, so that the caller can work meanwhile."""
        # Word by word, because the tokenizer gives no offsets.
        written = words_and_marks(ends(text, _TEXT_END_BYTES))
        encodings = self._tokenizer.encode_batch(written, add_special_tokens=False, padding=None, truncation=None)
        ids = [encoding.ids for encoding in encodings]
        flat = list(chain.from_iterable(ids))
        count = -(-len(flat) // _WINDOW) or 1
        spans = list(pairwise(len(flat) * number // count for number in range(count + 1)))
        runs = [self._pool.submit(self._run, [*self._opening, *flat[a:b], *self._closing]) for a, b in spans]

        folded = [word.casefold() for word in written]
        words = _distinct(word for word, own in zip(folded, ids, strict=True) if own and has_meaning(word))
        row_of = {word: row for row, word in enumerate(words)}
        rows = [row_of.get(word, -1) for word, own in zip(folded, ids, strict=True) for _ in own]
        # For each window, which pieces add up to each word. The last row takes them all, for the whole text.
        sums = [np.arange(len(words) + 1)[:, None] == [*[-1] * len(self._opening), *rows[a:b], -1] for a, b in spans]
        for window in sums:
            window[-1] = True

        def result() -> Embedding:
            states = (window.astype(np.float32) @ run.result() for window, run in zip(sums, runs, strict=True))
            pooled = unit(functools.reduce(np.add, states))
            return Embedding(pooled[-1], words, pooled[:-1])

        return Pending(count, result)

    def embed_one(self, text: str) -> Embedding:
        return self.begin(text).result()

    def embed(self, texts: Iterable[str]) -> Iterator[Embedding]:
        """In order, on every core, holding only a few at a time."""
        running: deque[Pending] = deque()
        for text in texts:
            running.append(self.begin(text))
            while sum(pending.windows for pending in running) > 2 * _THREADS:
                yield running.popleft().result()
        yield from (pending.result() for pending in running)

    def _run(self, window: list[int]) -> Floats:
        """One window a run: in a batch, a quantised model's vectors would depend on their neighbours."""
        self._heed()
        ids = np.array([window], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Floats = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        return states


def _distinct(words: Iterable[str]) -> list[str]:
    """Of very many, the first and the last: the point of a long text is often at its end."""
    found = list(dict.fromkeys(words))
    return found if len(found) <= _MOST_WORDS else found[: _MOST_WORDS // 2] + found[-_MOST_WORDS // 2 :]
