"""Indexing SciFact's abstracts as Markdown files, and searching them for its claims."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from bench.common import add_scifact_flag, bare_embedder, peak_mb, read_scifact, report, timed
from salience.ranking.metrics import ndcg
from support import Sidecar, request, write


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_scifact_flag(parser)
    abstracts, claims = read_scifact(parser.parse_args().scifact)
    with tempfile.TemporaryDirectory() as scratch:
        pages = {f"{abstract['_id']}.md": f"# {abstract['title']}\n\n{abstract['text']}\n" for abstract in abstracts}
        sidecar, bare = Sidecar(Path(scratch, "store.db")), bare_embedder()
        sidecar.send(request("add_source", {"path": str(write(Path(scratch, "docs"), pages))}))
        indexing_s, added = timed(sidecar.read, patience_s=None)
        report("index", seconds=indexing_s, chunks=added["result"]["chunks"], memory_mb=peak_mb(sidecar.process.pid))
        rows = []
        for claim in claims:
            seconds, _ = timed(sidecar.search_knowledge, query=claim["text"])
            found = sidecar.search_knowledge(query=claim["text"], limit=30, min_similarity=0, max_tokens=10**6)
            ranking = dict.fromkeys(Path(chunk["path"]).stem for chunk in found["chunks"])
            rows.append((seconds, timed(bare, claim["text"])[0], ndcg(ranking, dict.fromkeys(claim["useful"], 1))))
        search_s, bare_s, _ = np.median(rows, axis=0)
        report("search", ms=1000 * search_s, bare_embeddings=search_s / bare_s, ndcg=np.mean(rows, axis=0)[2])
        sidecar.finish()


if __name__ == "__main__":
    main()
