"""Cues, paths, commands and guards, as fields of a note."""

import pytest

from support import CUED, FOR_PUSH, GUARDS, NOTES, command, notes, opened, read


def test_they_survive_export_and_import(cli, start, tmp_path):
    start().remember(memories=[CUED, *GUARDS])
    (tmp_path / "out.jsonl").write_text(cli("export").stdout)
    cli("import", "out.jsonl", store=tmp_path / "new.db")
    copy = start(store=tmp_path / "new.db")
    assert all(note.items() <= copy.listed()[note["id"]].items() for note in (CUED, *GUARDS))
    assert copy.found("pelican index rebuild") == ["cued"] and copy.status()["warnings"] == []


def test_the_command_line_gives_and_changes_them(cli):
    (id,) = cli("remember", "Ask first", "--cue", "one", "--cue", "two", "--command", "rm -rf", "--guard", "--json")[
        "ids"
    ]
    edited = cli("edit", id, "--text", "Ask twice", "--path", "*.db", "--command", "", "--json")
    assert edited.items() >= {"text": "Ask twice", "cues": ["one", "two"], "paths": ["*.db"], "commands": []}.items()
    assert "guard" in cli("edit", id, "--path", "", exits=1).stderr
    assert "cue: two" in cli("list").stdout and cli("edit", id, exits=2)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("cues", ["x"] * 21),
        ("cues", ["ü" * 513]),
        ("cues", [" "]),
        ("paths", ["src/{a,b"]),
        ("commands", ["make && make install"]),
        ("commands", [""]),
        ("guard", True),
    ],
)
def test_a_bad_one_is_refused_by_name(host, field, value):
    host.remember(memories=[CUED])
    assert field in host.refusal("remember", memories=[{"text": "Sound"}, {"text": "Faulty", field: value}])
    assert field in host.refusal("update_memory", id="cued", text="Changed", **{field: value})
    assert host.texts() == {"cued": CUED["text"]}


def test_an_update_keeps_the_rest_and_what_was_learned(host):
    host.remember(memories=[*notes(NOTES), CUED | {"project": "p", "entity": "Harbour", "dependencies": ["vpn"]}])
    host.feedback(recall_id=host.recall(query="who must agree?")["recall_id"], useful=["cued"])
    before = host.listed()["cued"]
    cues = ["water the ferns", CUED["cues"][0]]
    after = host.update_memory(id="cued", text="Tariq must agree", cues=cues, entity="", now="2091-01-01")
    assert after == host.listed()["cued"] == before | {"text": "Tariq must agree", "cues": cues, "entity": None}
    assert [host.found(cue) for cue in (*cues, CUED["cues"][1])] == [["cued"], ["cued"], []]
    assert host.update_predictions(project="p")["items"][0]["frequency_score"] > 0
    assert "id" in host.refusal("update_memory", id="nobody", pinned=True)


def test_they_go_with_a_forgotten_note(start, store):
    sidecar = start()
    sidecar.remember(memories=[CUED, FOR_PUSH])
    sidecar.forget(ids=["cued", "push"])
    sidecar.remember(memories=[{"id": "cued", "text": CUED["text"]}])
    assert (
        sidecar.found(CUED["cues"][0]) == sidecar.drawn(command("git push --force")) == sidecar.drawn(read("a")) == []
    )
    with opened(store) as db:
        assert db.execute("SELECT count(*) FROM cue_embeddings").get == 0
    assert b"pelican" not in store.read_bytes()
