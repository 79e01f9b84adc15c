"""What upkeep costs: a session's start on followed files, `learn` on a huge transcript, and `review`."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import orjson

from bench.common import add_scifact_flag, bare_embedder, peak_mb, read_scifact, report, timed
from bench.scale import memories
from projects.repositories import made
from support import SALIENCE, Sidecar
from upkeep.sessions import claude_session

FILES, NOTES_A_FILE, TRANSCRIPT_BYTES = 50, 10, 200 * 10**6


def session_starts(scratch, texts):
    """One repository, and two stores. That which does not follow it is empty."""

    def rule_file(number):
        own = texts[number * NOTES_A_FILE :][:NOTES_A_FILE]
        return f"# Part {number}\n\nIts code is in src/part{number}.py.\n\n" + "".join(f"- {text}\n" for text in own)

    code = {f"src/part{number}.py": "" for number in range(500)}
    root = made(scratch / "shop", code | {f".claude/rules/{number}.md": rule_file(number) for number in range(FILES)})
    following, plain = Sidecar(scratch / "following.db"), Sidecar(scratch / "plain.db")
    followed = following.follow(path=str(root))["files"]
    assert len(followed) == FILES
    plain.status()
    following.finish()
    plain.finish()

    def start_s(store, session):
        event = {"hook_event_name": "SessionStart", "session_id": str(session), "source": "startup", "cwd": str(root)}
        words = [SALIENCE, "hook", "--db", store]
        return timed(subprocess.check_output, words, input=orjson.dumps(event), cwd=root)[0]

    rows = np.array([(start_s(following.store, session), start_s(plain.store, session)) for session in range(21)])
    notes, ratio = sum(file["count"] for file in followed), np.median(rows[:, 0] / rows[:, 1])
    report("session start", notes=notes, with_none_s=np.median(rows[:, 1]), ratio=ratio, at_most=1.2)


def learning(scratch, texts):
    """Each turn has a fix and a proposal of its own, and long outputs: the most that there is to hold."""
    path, output, turn = scratch / "session.jsonl", "\n".join(texts[:200]), 0
    with path.open("w") as file:
        while file.tell() < TRANSCRIPT_BYTES:
            turn += 1
            failed = f"pytest tests/part{turn}", f"{output}\nModuleNotFoundError: No module named 'shop'", True
            worked = f"uv run pytest tests/part{turn}", output, False
            file.write(claude_session(scratch, f"Always use port {turn} for this service.", failed, worked))
    sidecar = Sidecar(scratch / "learning.db")
    seconds, found = timed(sidecar.learn, paths=[str(path)])
    counts = {name: found[name] for name in ("fixes", "proposals")}
    report("learn", seconds=seconds, **counts, peak_mb=peak_mb(sidecar.process.pid), under=300)
    sidecar.finish()


def reviewing(scratch, stored):
    """Each review is a new process's first, as on the command line."""
    writer, embed, rows = Sidecar(scratch / "review.db"), bare_embedder(), []
    for start in range(0, len(stored), 1000):
        writer.remember(memories=stored[start : start + 1000])
    writer.finish()
    for _ in range(3):
        (sidecar := Sidecar(writer.store)).status()
        thousand_s = 5 * sum(timed(embed, note["text"])[0] for note in stored[:: len(stored) // 200])
        rows.append((timed(sidecar.review)[0], thousand_s))
        sidecar.finish()
    review_s, thousand_s = np.median(rows, axis=0)
    report("review", seconds=review_s, bare_embeddings=1000 * review_s / thousand_s, under=1000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_scifact_flag(parser)
    parser.add_argument("--only", choices=["start", "learn", "review"])
    flags = parser.parse_args()
    stored = memories(*read_scifact(flags.scifact), 10_000)
    texts = [note["text"] for note in stored]
    parts = {"start": (session_starts, texts), "learn": (learning, texts), "review": (reviewing, stored)}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLAUDE_CONFIG_DIR"] = scratch  # Else a session's start would look among the user's own memories.
        for name, (measure, data) in parts.items():
            if flags.only in (None, name):
                measure(Path(scratch).resolve(), data)


if __name__ == "__main__":
    main()
