import struct

import pytest

from salience_protocol.errors import WorkFailed
from support import candidates, labelled


@pytest.fixture
def path(tmp_path):
    return tmp_path / "predictor" / "model.bin"


@pytest.fixture
def saved(start, path):
    sidecar = start("--checkpoint", path)
    sidecar.train(**labelled())
    sidecar.finish()
    return path.read_bytes()


@pytest.mark.parametrize("in_a_file", [False, True])
def test_every_agents_learning_survives_a_restart(start, path, in_a_file):
    flags = ["--checkpoint", path] * in_a_file
    sidecar = start(*flags)
    for seed, agent in enumerate("ab"):
        sidecar.train(**labelled(seed=seed), agent_id=agent)
    before = [sidecar.score(**candidates(), agent_id=agent) for agent in "ab"]
    sidecar.finish()
    again = start(*flags)
    assert [again.score(**candidates(), agent_id=agent) for agent in "ab"] == before
    assert path.exists() == in_a_file


def test_a_damaged_checkpoint_is_set_aside_and_reported(start, path, saved):
    path.write_bytes(damaged := saved[:-9] + b"scribbled")
    status = start("--checkpoint", path).status()
    assert status["trained"] is False and "damaged" in status["warnings"][0]
    assert [file.read_bytes() for file in path.parent.iterdir()] == [damaged]


def test_the_originals_checkpoint_is_kept_and_counts_as_trained(start, path, saved):
    path.write_bytes(b"SGPT and its weights")
    for _ in range(2):
        sidecar = start("--checkpoint", path)
        assert sidecar.status(agent_id="anyone")["trained"] is True
        sidecar.finish()
    assert b"SGPT and its weights" in [file.read_bytes() for file in path.parent.iterdir()]


def test_a_newer_checkpoint_is_refused_untouched(cli, host, path, saved):
    path.write_bytes(newer := saved[:4] + struct.pack("<I", 99) + saved[8:])
    assert "newer" in cli("--checkpoint", path, exits=1).stderr
    assert "newer" in host.refusal("save_checkpoint", WorkFailed, path=str(path))
    assert path.read_bytes() == newer


def test_a_database_is_never_overwritten(host, saved, store):
    for database in host.sidecar.store, store:
        assert "not a checkpoint" in host.refusal("save_checkpoint", WorkFailed, path=str(database))
