"""What the ways in cost: a start, the SessionStart command, and hooks that a running server answers."""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import orjson
from mcp import Client, StdioServerParameters, stdio_client

from bench.common import add_scifact_flag, read_scifact, report, timed
from bench.scale import memories
from support import SALIENCE, Sidecar

BARE_START = [sys.executable, "-c", "import numpy, apsw, orjson, msgspec, jsonrpcserver"]
SESSION_START = b'{"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"}'


def starts(store):
    def first_status():
        (sidecar := Sidecar(store)).status()
        return sidecar

    rows = []
    for _ in range(11):
        status_s, sidecar = timed(first_status)
        sidecar.finish()
        hook_s, _ = timed(subprocess.check_output, [SALIENCE, "hook", "--db", store], input=SESSION_START)
        rows.append((timed(subprocess.check_output, BARE_START)[0], status_s, hook_s))
    bare_s, status_s, hook_s = np.median(rows, axis=0)
    report("start", imports_alone_s=bare_s, first_status=status_s / bare_s, session_start=hook_s / bare_s)


async def warm_hooks(store, prompts):
    server = StdioServerParameters(command=SALIENCE, args=["mcp", "--db", str(store)], env=dict(os.environ))
    sidecar, rows = Sidecar(store), []
    async with Client(stdio_client(server)) as client:
        for number, prompt in enumerate(prompts):
            start = time.perf_counter()
            await client.call_tool("hook", {"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": prompt})
            rows.append((time.perf_counter() - start, timed(sidecar.recall, query=prompt, session_id=str(number))[0]))
    sidecar.finish()
    hook_s, recall_s = np.median(rows, axis=0)
    report("warm hook", ms=1000 * hook_s, plain_recalls=hook_s / recall_s)


async def command_hooks(store):
    server = StdioServerParameters(command=SALIENCE, args=["mcp", "--db", str(store)], env=dict(os.environ))
    rows = []
    async with Client(stdio_client(server)):
        for number in range(101):
            event = {"hook_event_name": "PreToolUse", "session_id": "b", "cwd": str(store.parent), "tool_name": "Bash"}
            sent = orjson.dumps(event | {"tool_input": {"command": f"pytest tests/test_cells.py -k growth{number}"}})
            hook_s, _ = timed(subprocess.check_output, [SALIENCE, "hook", "--db", store], input=sent)
            rows.append((hook_s, timed(subprocess.check_output, [sys.executable, "-c", ""])[0]))
    hook_s, empty_s = np.median(rows, axis=0)
    report("command hook", ms=1000 * hook_s, empty_pythons=hook_s / empty_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_scifact_flag(parser)
    abstracts, claims = read_scifact(parser.parse_args().scifact)
    with tempfile.TemporaryDirectory() as scratch:
        writer = Sidecar(store := Path(scratch, "store.db"))
        stored = memories(abstracts, claims, 10_000)
        for start in range(0, len(stored), 1000):
            writer.remember(memories=stored[start : start + 1000])
        writer.finish()
        starts(store)
        asyncio.run(warm_hooks(store, [claim["text"] for claim in claims[:150]]))
        asyncio.run(command_hooks(store))


if __name__ == "__main__":
    main()
