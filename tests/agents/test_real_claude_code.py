"""The real Claude Code: our own copy, in a scratch home, with an empty environment and no network but a loopback."""

import subprocess
import sys
from pathlib import Path

import orjson
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from support import CUED, FOR_SQL, NOTES, ROOT, SALIENCE, notes, repository, write

CLAUDE = min(ROOT.glob(".agents/node_modules/@anthropic-ai/claude-code-linux-*/claude"), default=None)
APART = ["unshare", "--map-root-user", "--net"]
PIN = {"text": "Write in Welsh", "pinned": True}
GUARD = {"text": "Nobody can undo this", "commands": ["level all"], "guard": True}
SHELVES = [{"text": f"Shelf {n} of the north store room holds the box from the spring delivery"} for n in range(80)]
SAVED = {"text": "The ferns are watered on Sundays", "cues": ["why is the fern brown?"]}


@pytest.mark.skipif(CLAUDE is None, reason="Claude Code is not installed in .agents; .ci/run shows how")
def test_each_note_reaches_the_model_at_its_moment(start, store, tmp_path, shared_sidecar):
    if subprocess.run([*APART, "true"]).returncode:
        pytest.skip("no network namespace can be made here")
    app = write(repository(tmp_path / "app"), {"db/a.sql": "SELECT 1;\n"})
    programs = {"level": "echo ran >> ran.log", "serve": f"echo '{CUED['cues'][3]}' >&2; exit 1"}
    for name, body in programs.items():
        (write(tmp_path / "bin", {name: f"#!/bin/sh\n{body}\n"}) / name).chmod(0o755)
    (tmp_path / "bin" / "claude").symlink_to(CLAUDE)
    allowed = {"permissions": {"defaultMode": "default", "allow": ["Bash(level *)", "Bash(serve *)"]}}
    home = write(tmp_path / "home", {".claude/settings.json": orjson.dumps(allowed)})
    env = {"HOME": str(home), "PATH": f"{tmp_path / 'bin'}:/usr/bin:/bin", "HF_HUB_CACHE": HF_HUB_CACHE}
    env |= {"ANTHROPIC_API_KEY": "none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "HF_HUB_OFFLINE": "1"}
    sidecar = start()
    sidecar.remember(memories=[PIN, GUARD, CUED, FOR_SQL, *notes(NOTES), *SHELVES])
    subprocess.run([*APART, SALIENCE, "--db", store, "setup", "claude-code", "--write"], env=env, cwd=app, check=True)

    calls = [
        {"tool": "Read", "input": {"file_path": str(app / "db" / "a.sql")}},
        {"tool": "Bash", "input": {"command": "level --quiet all"}},
        {"tool": "Bash", "input": {"command": "level --quiet all"}},
        {"tool": "Bash", "input": {"command": "serve now"}},
        {"tool": "mcp__salience__remember", "input": {"memories": [SAVED]}},
    ]
    plan = {"words": ["claude", "--print", "which port is staging on?"], "env": env, "cwd": str(app), "calls": calls}
    stage = [*APART, sys.executable, Path(__file__).with_name("stage.py")]
    turns = orjson.loads(subprocess.check_output(stage, input=orjson.dumps(plan)))

    def first_turn_with(text):
        return next((number for number, turn in enumerate(turns) if text in turn), None)

    texts = PIN["text"], NOTES["port"], FOR_SQL["text"], GUARD["text"], CUED["text"], NOTES["lunch"]
    assert [first_turn_with(text) for text in texts] == [0, 0, 1, 2, 4, None]
    assert (app / "ran.log").read_text() == "ran\n"
    (saved,) = sidecar.listed(project=str(app)).values()
    assert saved.items() >= SAVED.items()
