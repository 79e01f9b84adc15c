"""Against a real Signet file, and what Signet's own functions return for it."""

import shutil

import orjson
import pytest

from salience.notes.graph import slot
from support import SHARED, needs_shared, opened

pytestmark = needs_shared
SIGNET = SHARED / "data" / "signet"


def oracle(name):
    return orjson.loads((SIGNET / f"{name}.json").read_bytes())


@pytest.fixture
def db_path(tmp_path):
    (tmp_path / "host").mkdir()
    return str(shutil.copyfile(SIGNET / "memories.db", tmp_path / "host" / "memories.db"))


def test_signets_own_requests_run_and_its_file_is_untouched(start, db_path, tmp_path):
    sidecar = start("--native-dim", 16, cwd=tmp_path / "host")
    replies = [sidecar.exchange(line) for line in (SIGNET / "requests.jsonl").read_bytes().splitlines(keepends=True)]
    assert [reply["id"] for reply in replies if "error" in reply] == ["req-28"]
    assert (tmp_path / "host" / "memories.db").read_bytes() == (SIGNET / "memories.db").read_bytes()


def test_slots_and_structure_match(host, db_path):
    assert all(slot(case["text"]) == case["expected_slot"] for case in oracle("hash-slots")["cases"])
    for case in oracle("structural-features")["cases"]:
        expected = case["expected_by_memory_id"]
        params = {"agent_id": case["agent_id"], "source_by_id": case["source_by_id"]}
        assert host.structural_features(db_path=db_path, memory_ids=list(expected), **params)["features"] == expected


def test_features_match(host, db_path):
    wanted = oracle("candidate-features")
    for case in wanted["cases"]:
        params = {name: case[name] for name in ("agent_id", "candidates", "session_context")}
        rows = host.assemble_features(db_path=db_path, now=wanted["now"], **params)["features"]
        # For a repeated id, Signet takes the last feature from another entry. We take the entry's own.
        assert [row[:16] for row in rows] == [pytest.approx(row[:16], abs=1e-9) for row in case["expected_vectors"]]
        assert [row[16] for row in rows] == [entry["source"] == "ka_traversal" for entry in case["candidates"]]


def test_reports_match(host, db_path):
    wanted = oracle("comparison-reports")
    for report in "by_project", "by_entity":
        for case in wanted[report]:
            items = host.call(f"comparisons_{report}", db_path=db_path, agent_id=case["agent_id"], since=case["since"])[
                "items"
            ]
            assert items == [pytest.approx(row, abs=1e-9) for row in case["expected"]]
    for case in wanted["list"]:
        page = host.list_comparisons(db_path=db_path, **case["filter"])
        assert (page["total"], [item["id"] for item in page["items"]]) == (case["expected_total"], case["expected_ids"])
    for case in wanted["training_runs"]:
        assert (
            host.list_training_runs(db_path=db_path, agent_id=case["agent_id"], limit=case["limit"])["items"]
            == case["expected"]
        )


def test_a_file_in_use_with_bad_rows_and_missing_columns_still_trains(start, db_path):
    with opened(db_path) as db:
        db.execute(
            """PRAGMA journal_mode = wal;
            UPDATE memories SET importance = NULL, created_at = 'never', access_count = 'many' WHERE rowid % 3 = 0;
            UPDATE session_scores SET created_at = '2026-13-01' WHERE rowid = 2;
            UPDATE session_memories SET created_at = 7, relevance_score = 'high', entity_slot = 9e999
                WHERE rowid % 5 = 0;
            UPDATE embeddings SET vector = iif(rowid % 2, 'text', unhex(printf('%.128c', 'f'))) WHERE rowid % 7 = 0;
            ALTER TABLE session_memories DROP COLUMN agent_relevance_score"""
        ).fetchall()
        sidecar = start("--native-dim", 16)
        run = sidecar.train_from_db(db_path=db_path)
    assert run["samples_used"] > 20 and run["samples_skipped"] > 0 and run["loss"] > 0
    sidecar.finish()
    assert sidecar.process.stderr.read() == b""


def test_an_import_brings_the_graph(cli, db_path):
    cli("import", db_path)
    listed = {item["id"]: item for item in cli("list", "--limit", 1000, "--json")["items"]}
    special = oracle("special-rows")
    assert not listed.keys() & special["deleted"] and len(listed) > 130
    assert listed[special["several_rows_low_importance_constraint_present"][0]]["kind"] == "constraint"
    assert listed[special["only_attribute_superseded"][0]]["superseded"]
