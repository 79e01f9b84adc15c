import orjson

from support import ROOT, git, repository, write

SAMPLE = ROOT / "sidecar" / "salience" / "evaluation" / "sample.jsonl"


def test_the_demo_tells_the_whole_story_and_leaves_no_store(cli, store):
    story = cli("demo").stdout
    assert "Zebra label printer" in story and "(nothing)" in story and "in the context already" in story
    assert story.count("* 1. ") == 2 and not store.exists()


def test_eval_on_the_sample_stream(cli, tmp_path):
    figures = cli("eval", SAMPLE, "--json", "--plot", "curves.png", "--dump-scores", "scores.jsonl")
    (gate,) = [row for row in figures["gate"] if row["threshold"] == figures["threshold"]]
    assert figures["ranking"]["salience"]["ndcg"] > figures["ranking"]["bm25"]["ndcg"] > 0.9
    assert gate["precision"] > 0.85 and gate["answered"] > 0.8 and gate["false_alarms"] < 0.15
    assert figures["gate"][-1]["answered"] < gate["answered"]
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert len((tmp_path / "scores.jsonl").read_bytes().splitlines()) == figures["asks"]


def test_eval_on_a_history_learns_and_measures_the_cooldown(cli, tmp_path):
    folder = repository(tmp_path / "app")
    for n in range(14):
        write(folder, {"src/zürich notes.py": str(n), "docs/tidy.md": "", "setup.py": "", f"old{n}.txt": ""})
        (folder / f"old{n - 1}.txt").unlink(missing_ok=True)
        git(folder, "add", "-A")
        git(folder, "commit", "-m", "Tidy the docs")
    write(tmp_path, {"sessions.json": orjson.dumps([{"name": "s", "prompts": ["docs/tidy.md"] * 4}])})
    figures = cli("eval", "--git", folder, "--sessions", "sessions.json", "--json")
    assert figures["asks"] == 13
    assert figures["ranking"]["salience_with_feedback"]["ndcg"] > figures["ranking"]["salience"]["ndcg"] + 0.1
    assert figures["cooldown"] == {"redundant_without": 0.75, "redundant": 0, "first_touch_coverage": 1}


def test_a_bad_stream_is_refused_with_its_line(cli, tmp_path):
    write(tmp_path, {"bad.jsonl": '\n{"op": "ask", "text": "a", "at": "2026-01-01"}\n'})
    assert "line 2: useful" in cli("eval", "bad.jsonl", exits=1).stderr
    assert "--git" in cli("eval", "--git", tmp_path / "none", exits=1).stderr
