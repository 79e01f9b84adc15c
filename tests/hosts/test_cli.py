import pytest

from salience.hosts.cli import arguments
from salience.hosts.cli.main import COMMANDS
from support import ROOT, git, repository

NOTE, PROMPT = "staging uses port 5433", "which port does staging use?"


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"serve"}))
def test_every_command_has_an_example_and_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        arguments.build().parse_args([command, "--help"])
    assert f"example:\n  salience {command}" in capsys.readouterr().out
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
    app, other = repository(tmp_path / "a" / "app"), repository(tmp_path / "b" / "app")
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
    ],
)
def test_a_wrong_command_gets_a_message_and_its_code(cli, words, code):
    assert cli(*words, exits=code).stderr.startswith("salience: ")


def test_awkward_text_shows_as_text_and_comes_back_unchanged(cli):
    text, narrow = "naïve → Київ\r\n\x1b[2J\u202e", {"PYTHONIOENCODING": "cp1252"}
    cli("remember", text, env=narrow)
    assert r"\x1b[2J\u202e" in cli("list", env=narrow).stdout
    assert cli("list", "--json", env=narrow)["items"][0]["text"] == text
