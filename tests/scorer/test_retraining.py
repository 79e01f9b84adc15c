import pytest

from support import at, ids, labelled, notes, request

SHELVES = {f"m{n}": f"Shelf {n} holds box {7 * n}" for n in range(12)}
ASK = {"context_text": "what is on the shelves?", "candidate_ids": list(SHELVES)}


def log_sessions(host, numbers, useful):
    for n in numbers:
        host.record_candidates(session_key=f"s{n}", candidates=[{"id": id} for id in SHELVES], now=at(n))
        host.record_session(session_key=f"s{n}", score=0.8, relevance={useful: 1}, now=at(n + 0.5))


@pytest.fixture
def host(host):
    host.remember(memories=[note | {"entity": note["id"]} for note in notes(SHELVES)])
    return host


def test_logged_sessions_train_the_scorer_and_a_repeat_does_not_drift(host):
    useful = ids(host.score(**ASK)["scores"])[-1]
    log_sessions(host, range(20), useful)
    run = host.train_from_db()
    learned = host.score(**ASK)
    assert (run["accepted"], run["checkpoint_saved"], run["samples_used"]) == (True, True, 20)
    assert ids(learned["scores"])[0] == useful and len(host.list_training_runs()["items"]) == 1
    assert host.train_from_db()["accepted"] and host.score(**ASK) == learned


def test_a_model_that_fails_its_canary_never_serves(host):
    """The prior likes the important one. The older sessions teach otherwise, and the newest bear it out."""
    host.remember(memories=[{"id": id, "text": "A shelf", "importance": float(id == "m5")} for id in SHELVES])
    host.remember(memories=[{"id": "m9", "text": "A shelf", "importance": 0, "entity": "Depot"}])
    before = host.score(**ASK)
    log_sessions(host, range(16), "m9")
    log_sessions(host, range(16, 20), "m5")
    run = host.train_from_db()
    assert run["accepted"] is False and run["canary_ndcg_delta"] < 0
    assert host.score(**ASK) == before and host.list_training_runs()["items"] == []
    assert host.status()["trained"] is True


def test_a_step_taken_during_retraining_is_kept(host):
    log_sessions(host, range(20), "m3")
    agent = {"agent_id": host.agent_id}
    batch = [request("train_from_db", agent), request("train", labelled() | agent, 2)]
    run, _ = host.sidecar.exchange(b"[" + b",".join(line.strip() for line in batch) + b"]\n")
    assert run["result"]["accepted"] and host.status()["training_pairs"] == 20 * 12 + 6


def test_unusable_sessions_are_counted_and_leave_it_untrained(host):
    host.record_candidates(session_key="s", candidates=[{"id": "m1"}, {"id": "m2"}])
    host.record_session(session_key="s", score=1, confidence=0.1, relevance={"m1": 1})
    run = host.train_from_db()
    assert (run["samples_used"], run["samples_skipped"], host.status()["trained"]) == (0, 1, False)
    assert "session_key" in host.refusal("record_session", session_key="unknown", score=1)


def test_a_file_that_is_no_log_is_refused(host, tmp_path):
    (tmp_path / "notes.txt").write_text("not a database\n" * 50)
    for name in "notes.txt", "absent.db":
        assert "db_path" in host.refusal("train_from_db", db_path=str(tmp_path / name))
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
