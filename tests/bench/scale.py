"""`remember` and `recall` in a large store of SciFact sentences, alone or beside other stores.

A claim is `found` if a sentence of its evidence is in the top five. Peers get the vectors of our store, embed each
query with our embedder, and run inside their caller; Salience is asked over its pipes.
"""

import argparse
import multiprocessing
import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from bench.common import add_scifact_flag, bare_embedder, peak_mb, read_scifact, report, timed
from bench.peers import PEERS
from salience.embedding.embedder import Embedder
from salience.settings import DEFAULT_MODEL
from salience.store import vectors
from salience.text.words import sentences
from support import Sidecar, opened


def memories(abstracts, claims, size):
    """The evidence comes first. Past the corpus, runs of its other words make further sentences."""
    cited = {id for claim in claims for id in claim["useful"]}
    abstracts = sorted(abstracts, key=lambda abstract: abstract["_id"] not in cited)
    found = [(abstract["_id"], text) for abstract in abstracts for text in sentences(abstract["text"])][:size]
    words, rng = " ".join(a["text"] for a in abstracts if a["_id"] not in cited).split(), random.Random(0)
    while len(found) < size:
        runs = (words[(start := rng.randrange(len(words))) : start + 10] for _ in range(2))
        found.append((f"made-{len(found) // 8}", " ".join(word for run in runs for word in run)))
    return [{"id": str(number), "session_id": origin, "text": text} for number, (origin, text) in enumerate(found)]


def figures(answers, claims, stored):
    seconds, rankings = zip(*answers, strict=True)
    origins = [{stored[int(id)]["session_id"] for id in ids if str(id).isdecimal()} for ids in rankings]
    found = [not origin.isdisjoint(claim["useful"]) for origin, claim in zip(origins, claims, strict=True)]
    return {"ms": 1000 * np.median(seconds), "p95_ms": 1000 * np.percentile(seconds, 95), "found": np.mean(found)}


def disk_mb(folder):
    return sum(path.stat().st_size for path in folder.rglob("*")) / 2**20


def measure_ours(store, stored, claims):
    writer, bare = Sidecar(store), bare_embedder()
    writer.embed(texts=["warm"])
    filling = sum(timed(writer.remember, memories=stored[at : at + 1000])[0] for at in range(0, len(stored), 1000))
    writer.finish()
    size_mb, sidecar = disk_mb(store.parent), Sidecar(store)
    first_s, _ = timed(sidecar.found, "warm")
    answers, yardstick, after_write = [], [], []
    for claim in claims:
        answers.append(timed(sidecar.found, claim["text"], gate=False))
        yardstick.append(timed(bare, claim["text"])[0])
    for number, claim in enumerate(claims[::6]):
        sidecar.remember(memories=[{"text": f"Claim {number} is checked"}])
        after_write.append(timed(sidecar.found, claim["text"], gate=False)[0])
    report("Salience", **figures(answers, claims, stored), memory_mb=peak_mb(sidecar.process.pid), disk_mb=size_mb)
    report(
        "  and",
        bare_embedding_ms=1000 * np.median(yardstick),
        after_write_ms=1000 * np.median(after_write),
        remember_ms=1000 * filling / len(stored),
        first_recall_s=first_s,
    )
    sidecar.finish()


def fill_peer(name, folder, store, texts):
    with opened(store) as db:
        keys = [key for (key,) in db.execute("SELECT key FROM memories ORDER BY key LIMIT ?", (len(texts),))]
        PEERS[name][0](folder, texts, vectors.memory_vectors(db, keys, *vectors.newest_embedder(db)))


def ask_peer(name, folder, texts):
    search, model = PEERS[name][1](folder), Embedder(DEFAULT_MODEL, may_download=False, heed=lambda: None).require()
    answers = [timed(lambda text: search(text, model.embed_query(text).vector), text) for text in ["warm", *texts]]
    return answers[1:], peak_mb()


def in_a_new_process(work, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *args).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--peers", action="store_true", help="needs the [peers] extra")
    add_scifact_flag(parser)
    args = parser.parse_args()
    abstracts, claims = read_scifact(args.scifact)
    stored = memories(abstracts, claims, args.memories)
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "salience", "store.db")
        measure_ours(store, stored, claims)
        for name in PEERS if args.peers else ():
            (folder := Path(scratch, name.split()[0])).mkdir()
            in_a_new_process(fill_peer, name, folder, store, [memory["text"] for memory in stored])
            answers, memory_mb = in_a_new_process(ask_peer, name, folder, [claim["text"] for claim in claims])
            report(name, **figures(answers, claims, stored), memory_mb=memory_mb, disk_mb=disk_mb(folder))


if __name__ == "__main__":
    main()
