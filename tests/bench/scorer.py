"""The scorer, for a host with its own vectors: its speed, or with streams its NDCG@10 as it learns."""

import argparse
import base64
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from bench.common import peak_mb, report, timed
from salience.arrays import best_first, unit
from salience.evaluation.streams import Ask, Remember, read_stream
from salience.notes.graph import slot
from salience.ranking.metrics import ndcg
from salience.scorer.features import context_features
from support import Sidecar, opened, request

IDS = [str(number) for number in range(100)]
PARSER = """
import sys, numpy, orjson
for line in open(0, "rb", 1 << 21):
    numpy.asarray(orjson.loads(line)["params"]["candidate_embeddings"], "f4")
    print("{}", flush=True)
"""


def as_base64(row):
    return base64.b64encode(row.astype("<f4")).decode()


def line(rng, method, form=np.ndarray.tolist):
    """100 candidates of 768 numbers: 1.7 MB as arrays."""
    context, *rows = map(form, unit(rng.normal(size=(101, 768))).astype("f4"))
    params = {"context_embedding": context, "candidate_embeddings": rows, "candidate_ids": IDS}
    return request(method, params | {"candidate_features": rng.random((100, 17)).tolist(), "labels": [1, *[0] * 99]})


def write_signet_file(path, rng):
    """500 sessions of 100 candidates, in the few columns that training needs."""
    with opened(path) as db, db:
        db.execute(
            """CREATE TABLE memories (id PRIMARY KEY, content, created_at);
            CREATE TABLE embeddings (source_id PRIMARY KEY, source_type, vector);
            CREATE TABLE session_scores (session_key, score, confidence, created_at);
            CREATE TABLE session_memories (session_key, memory_id, rank, was_injected, relevance_score, created_at,
                PRIMARY KEY (session_key, memory_id))"""
        )
        for number, vector in enumerate(rng.normal(size=(2000, 768)).astype("<f4")):
            db.execute("INSERT INTO memories VALUES (?, 'a note', '2026-01-01')", (str(number),))
            db.execute("INSERT INTO embeddings VALUES (?, 'memory', ?)", (str(number), vector.tobytes()))
        for session in range(500):
            at, chosen = str(np.datetime64("2026-01-02T00:00") + 60 * session), rng.choice(2000, 100, replace=False)
            db.execute("INSERT INTO session_scores VALUES (?, 1, 1, ?)", (at, at))
            rows = [(at, str(n), rank, rank < 30, n % 9 == 0, at) for rank, n in enumerate(chosen.tolist())]
            db.executemany("INSERT INTO session_memories VALUES (?, ?, ?, ?, ?, ?)", rows)


def speed(folder):
    rng, sidecar = np.random.default_rng(0), Sidecar(folder / "store.db", "--native-dim", 768)
    parser = Sidecar("unused", command=[sys.executable, "-c", PARSER])
    rounds = [
        [
            timed(parser.exchange, line(rng, "score"))[0],
            *(timed(sidecar.exchange, line(rng, *kind))[0] for kind in (["score"], ["train"], ["score", as_base64])),
        ]
        for _ in range(60)
    ]
    names = "parsing_alone", "score", "train", "score_base64"
    report("ms", **dict(zip(names, 1000 * np.median(rounds, axis=0), strict=True)))
    serving_mb, probe, waits = peak_mb(sidecar.process.pid), line(rng, "score"), []
    write_signet_file(folder / "signet.db", rng)
    sidecar.send(request("train_from_db", {"db_path": str(folder / "signet.db")}, "job"))
    while (answer := timed(sidecar.exchange, probe))[1]["id"] != "job":
        waits.append(answer[0])
        time.sleep(0.05)
    report("ms", train_from_db=answer[1]["result"]["duration_ms"], score_meanwhile_p90=1000 * np.percentile(waits, 90))
    report("MB", serving=serving_mb, training=peak_mb(sidecar.process.pid))
    sidecar.finish()
    parser.finish()


def quality(folder, stream):
    """The host offers the 100 memories that are closest or most used. Asks with no answer among them are left out."""
    sidecar = Sidecar(folder / f"{stream.name}.db", "--native-dim", 384)
    texts = list({event.text: None for event in stream.events if isinstance(event, Ask | Remember)})
    vector_of = dict(zip(texts, np.array(sidecar.embed(texts=texts)["embeddings"]), strict=True))
    live, uses = {}, Counter()
    for event in stream.events:
        if isinstance(event, Remember):
            live[event.id] = event
        elif not isinstance(event, Ask):
            del live[event.id]
        else:
            notes, context = list(live.values()), vector_of[event.text]
            cosines = np.array([vector_of[note.text] @ context for note in notes])
            favourites = dict(uses.most_common(30))
            chosen = best_first(cosines + [note.id in favourites for note in notes], 100)
            offered = [notes[at] for at in chosen[best_first(cosines[chosen])]]
            if useful := {note.id: 1.0 for note in offered if note.id in event.useful}:
                params = {
                    "context_embedding": as_base64(context),
                    "candidate_ids": [note.id for note in offered],
                    "candidate_embeddings": [as_base64(vector_of[note.text]) for note in offered],
                    "candidate_features": [features(note, event, uses[note.id]) for note in offered],
                }
                ranking = [entry["id"] for entry in sidecar.score(**params)["scores"]]
                sidecar.train(**params, labels=[useful.get(note.id, 0) for note in offered])
                yield ndcg(ranking, useful), ndcg(params["candidate_ids"], useful)
            uses.update(event.useful)
    sidecar.finish()


def features(note, ask, uses):
    own = np.log1p([max(0, (ask.at - note.at).days), 0, uses]).tolist()
    slots = [slot(name or "") / 255 for name in (note.entity, note.session or note.text)]
    return [*own, *context_features(ask.at, 0), 1, 0, *slots, 0, 0, 0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", nargs="*", type=Path)
    streams = list(map(read_stream, parser.parse_args().streams))
    with tempfile.TemporaryDirectory() as scratch:
        if not streams:
            speed(Path(scratch))
            return
        runs = [list(quality(Path(scratch), stream)) for stream in streams]
    for name, count in ("all asks", None), ("first 30", 30):
        score, cosine = np.mean([row for run in runs for row in run[:count]], axis=0)
        report(name, score=score, cosine=cosine)


if __name__ == "__main__":
    main()
