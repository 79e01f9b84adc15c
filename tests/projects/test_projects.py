import os
import shutil

import pytest

from projects.repositories import cloned, commit, made, seen_from
from support import git, opened, write

NOTE, OTHER = "The staging database listens on port 5433.", "Team lunch is on Thursdays."


@pytest.fixture
def remote(tmp_path):
    """An address that no other test has. Nothing is ever fetched from it."""
    return f"https://example.com/{tmp_path.name}/shop".lower()


def noted(host, root, text=NOTE):
    host.remember(memories=[{"text": text, "project": str(root)}])
    return root


def projects(host):
    return {item["project"]: item["name"] for item in host.list_projects()["items"]}


def test_a_remote_is_one_project_however_it_is_spelled_and_its_password_is_not_kept(host, tmp_path):
    spellings = [
        "https://ada:" + "not/a@real-one" + "@example.com/Spelled/Shop.git",
        "git@example.com:spelled/shop.git",
        "ssh://git@example.com:2222/spelled/shop/",
    ]
    for number, spelling in enumerate(spellings):
        noted(host, made(tmp_path / str(number), remote=spelling))
    assert projects(host) == {"git:example.com/spelled/shop": "shop"} and len(host.texts()) == 1


def test_clones_worktrees_and_a_move_are_one_project_and_a_newcomer_at_the_old_path_is_not(host, tmp_path):
    shop = noted(host, made(tmp_path / "shop", {"a": "shop"}))
    git(shop, "worktree", "add", "--detach", tmp_path / "fix")
    assert seen_from(host, tmp_path / "fix") == seen_from(host, cloned(shop, tmp_path / "clone")) == {NOTE}
    moved = shop.rename(tmp_path / "moved")
    assert seen_from(host, made(shop, {"a": "blog"})) == set() and seen_from(host, moved) == {NOTE}


def test_a_first_remote_and_a_renamed_one_lose_nothing(host, tmp_path, remote):
    shop = noted(host, made(tmp_path / "shop"))
    for words in ("add", "origin", remote), ("set-url", "origin", f"{remote}-2"), ("rename", "origin", "hub"):
        git(shop, "remote", *words)
        assert seen_from(host, shop) == {NOTE}
    assert list(projects(host).values()) == ["shop-2"]


def test_a_copy_of_a_starter_with_a_remote_of_its_own_is_another_project(host, tmp_path, remote):
    starter = noted(host, made(tmp_path / "starter", remote=remote))
    copy = cloned(starter, tmp_path / "copy")
    assert seen_from(host, copy) == {NOTE}
    git(copy, "remote", "set-url", "origin", f"{remote}-of-mine")
    assert seen_from(host, copy) == set() and seen_from(host, starter) == {NOTE}


def test_a_submodule_sees_the_enclosing_projects_notes_and_not_the_reverse(host, tmp_path):
    shop, library = noted(host, made(tmp_path / "shop")), noted(host, made(tmp_path / "library"), OTHER)
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    assert seen_from(host, shop / "lib") == {NOTE, OTHER} and seen_from(host, shop) == {NOTE}


def test_a_repository_with_no_commit_is_its_own_and_keeps_its_notes_after_one(host, tmp_path):
    for name, text in ("shop", NOTE), ("blog", OTHER):
        git(tmp_path, "init", name)
        noted(host, tmp_path / name, text)
    shop = tmp_path / "shop"
    assert seen_from(host, shop) == {NOTE} and host.refresh(path=str(shop))["warnings"] == []
    assert seen_from(host, commit(shop)) == seen_from(host, cloned(shop, tmp_path / "clone")) == {NOTE}


def test_worktrees_that_have_lost_their_repositories_are_not_one_project(host, tmp_path):
    for name in "shop", "blog":
        git(made(tmp_path / name), "worktree", "add", "--detach", tmp_path / f"{name}-fix")
        shutil.rmtree(tmp_path / name)
    noted(host, tmp_path / "shop-fix")
    assert seen_from(host, tmp_path / "blog-fix") == set()


def test_a_process_without_git_has_the_notes_and_takes_them_from_no_other(start, tmp_path, shared_sidecar):
    with_git, without = start(), start(env=os.environ | {"PATH": ""})
    shop = noted(with_git, made(tmp_path / "shop", {"CLAUDE.md": OTHER}))
    assert without.follow(path=str(shop))["warnings"] == without.refresh(path=str(shop))["warnings"] == []
    assert seen_from(without, shop) == seen_from(with_git, shop) == {NOTE, OTHER}


def test_a_store_whose_projects_are_paths_needs_nothing_done(host, tmp_path):
    shop, blog = made(tmp_path / "shop"), made(tmp_path / "blog")
    clone = cloned(shop, tmp_path / "clone")
    host.remember(memories=[{"text": NOTE, "project": "old-shop"}, {"text": OTHER, "project": "old-clone"}])
    host.add_source(path=str(write(tmp_path, {"a.md": "Refunds take a week."}) / "a.md"), project="old-blog")
    with opened(host.sidecar.store) as db:
        for table, root in ("memories", shop), ("memories", clone), ("sources", blog):
            db.execute(f"UPDATE {table} SET project = ? WHERE project = ?", (str(root), f"old-{root.name}"))
    assert seen_from(host, shop) == {NOTE, OTHER}
    assert "a week" in host.search_knowledge(query="refunds", project=str(blog))["text"]


def test_short_names_tell_two_projects_of_one_name_apart(host, tmp_path):
    for owner in "ada", "bob":
        noted(host, made(tmp_path / owner, remote=f"https://example.com/{owner}/api"))
    noted(host, made(tmp_path / "diary"))
    assert sorted(projects(host).values()) == ["ada/api", "bob/api", "diary"]


def test_an_export_names_the_same_repository_in_another_store(cli, start, tmp_path):
    shop = noted(start(), made(tmp_path / "shop"))
    elsewhere = start(store=tmp_path / "other.db")
    elsewhere.import_memories(path=str(write(tmp_path, {"all.jsonl": cli("export").stdout}) / "all.jsonl"))
    clone = cloned(shop, tmp_path / "clone")
    shutil.rmtree(shop)
    assert seen_from(elsewhere, clone) == {NOTE} and seen_from(elsewhere, made(tmp_path / "blog")) == set()
