import asyncio
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from salience.runtime.methods import METHODS
from salience_protocol.client import READS, Client, SidecarGone
from salience_protocol.errors import BadParams
from salience_protocol.scorer import project_slot
from support import SALIENCE, WIDTH

RUN = {"model_version": 1, "loss": 0.5, "sample_count": 1, "duration_ms": 1}


@pytest.fixture
async def client(store):
    async with Client([SALIENCE, "--db", store, "--native-dim", str(WIDTH)]) as client:
        await client.call("status")
        yield client


async def cut_off(client, method, **params):
    """A call that is on its way when the process dies."""
    os.kill(pid := client.pid, signal.SIGSTOP)
    call = asyncio.create_task(client.call(method, **params))
    await asyncio.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    return await call


async def test_concurrent_calls_get_their_own_replies(client):
    vector = np.ones(WIDTH, np.float32)
    calls = [client.call("score", context_embedding=vector, candidate_ids=[str(n)]) for n in range(20)]
    assert [result["scores"][0]["id"] for result in await asyncio.gather(*calls)] == list(map(str, range(20)))


async def test_a_refusal_is_raised_with_its_type_and_message(client):
    with pytest.raises(BadParams, match="limit"):
        await client.call("list_memories", limit=-1)


async def test_a_read_survives_a_crash(client):
    first = client.pid
    assert (await cut_off(client, "status"))["trained"] is False
    assert client.pid != first


async def test_a_write_is_never_sent_twice(client):
    with pytest.raises(SidecarGone):
        await cut_off(client, "record_training_run", **RUN)
    assert (await client.call("list_training_runs"))["items"] == []


async def test_a_hung_process_is_replaced_after_three_missed_deadlines(client):
    os.kill(hung := client.pid, signal.SIGSTOP)
    for _ in range(3):
        with pytest.raises(TimeoutError):
            await client.call("status", timeout_s=0.05)
    await client.call("status")
    assert client.pid != hung


async def test_restarts_back_off(monkeypatch):
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr("salience_protocol.client.time", type("Stopped", (), {"monotonic": lambda: 0.0}))
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: pauses.append(seconds) or sleep(0))
    client = Client([sys.executable, "-c", "raise SystemExit(3)"])
    for _ in range(4):
        with pytest.raises(SidecarGone, match="exit 3"):
            await client.call("forget", ids=[])
    assert pauses == pytest.approx([0, 0.1, 0.2, 0.4])


def test_the_reads_are_methods():
    assert READS.issubset(METHODS)


def test_the_protocol_loads_no_numpy():
    script = "import sys, salience_protocol.client, salience_protocol.scorer; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_a_project_slot_is_fnv_1a():
    assert [project_slot(""), project_slot("a")] == [0xCBF29CE484222325 % 32, 0xAF63DC4C8601EC8C % 32]
