import pytest
from click.testing import CliRunner

from projects.repositories import made
from salience.cli.main import COMMANDS, salience
from support import NOTES, ROOT, git, notes

NOTE, PROMPT = "staging uses port 5433", "which port does staging use?"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_and_is_in_the_manual(command):
    assert f"Example:\n  salience {command}" in CliRunner().invoke(salience, [command, "--help"]).output
    assert f"`{command}" in (ROOT / "docs" / "commands.md").read_text()


def test_a_days_work(cli, store):
    (id,) = cli("remember", NOTE, "--pin", "--json")["ids"]
    recall = cli("recall", PROMPT, "--json")
    assert "1.00" in cli("feedback", recall["recall_id"], id).stdout
    assert NOTE in cli("why").stdout and "pinned" in cli("list").stdout and str(store) in cli("status").stdout
    cli("feedback", recall["recall_id"], id, "--harmful")
    assert cli("why", recall["recall_id"], "--json")["items"][0]["harmful"] == [id]
    assert cli("forget", id).stdout == "Forgot 1 memory.\n"
    cli("index", ROOT / "examples" / "show-control" / "osc")
    assert "osc.md:16-17  Open Sound Control 1.0 > Bundles" in cli("search", "OSC bundles").stdout


def test_a_repository_and_its_worktrees_are_one_project(cli, tmp_path):
    app, other = made(tmp_path / "a" / "app", {"src/a": ""}), made(tmp_path / "b" / "app")
    git(app, "worktree", "add", "--detach", tmp_path / "fix")
    cli("remember", NOTE, cwd=app / "src")
    assert [NOTE in cli("recall", PROMPT, cwd=cwd).stdout for cwd in (tmp_path / "fix", other, tmp_path)] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["remembr"], 2),
        (["call", "status", "{oops"], 2),
        (["web", "--host", "127.0.0.1"], 2),
        (["status", "--hub", "nowhere"], 2),
        (["import", "missing.jsonl"], 1),
        (["why"], 1),
        (["remember", "a note", "--pinn"], 2),
        (["list", "--project"], 2),
        (["list", "--project", "p", "--global"], 2),
        (["web", "--share"], 2),
    ],
)
def test_a_wrong_command_gets_a_message_and_its_code(cli, words, code):
    assert cli(*words, exits=code).stderr.startswith("salience: ")


def test_flags_go_on_either_side_and_a_text_may_start_with_a_dash(cli):
    cli("--agent", "ada", "remember", "-r is recursive", "--project=p")
    cli("remember", "--agent", "ada", "--global", "--", "--force")
    listed = cli("--json", "list", "--agent", "ada")["items"]
    assert [(item["text"], item["project"]) for item in listed] == [("--force", None), ("-r is recursive", "p")]


def test_feedback_takes_several_harmful_ids(cli, start):
    start().remember(memories=notes(NOTES))
    cli("feedback", cli("recall", PROMPT, "--json")["recall_id"], "port", "--harmful", "vpn", "car", "--json")
    (logged,) = cli("why", "--json")["items"]
    assert (logged["useful"], logged["harmful"]) == (["port"], ["vpn", "car"])


def test_awkward_text_shows_as_text_and_comes_back_unchanged(cli):
    text, narrow = "naïve → Київ\r\n\x1b[2J\u202e", {"PYTHONIOENCODING": "cp1252"}
    cli("remember", text, env=narrow)
    assert r"\x1b[2J\u202e" in cli("list", env=narrow).stdout
    assert cli("list", "--json", env=narrow)["items"][0]["text"] == text
