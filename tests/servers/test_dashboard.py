"""In a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support import BACKUPS, CHROMIUM_FLAGS, NOTES, ROOT, notes

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")


@pytest.fixture
def page(web):
    server, problems = web(), []
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS).new_page()
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url.startswith(server.url.split("?")[0]) or problems.append(request))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(server.url)
        yield page
    assert problems == []


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_from_an_empty_store_to_a_first_comparison(page):
    html = '<img src=x onerror="document.title=1"> Staging uses port 5433'
    expect(page.get_by_text("Nothing is stored yet")).to_be_visible()
    assert "token" not in page.url
    go(page, "Memories")
    page.get_by_label("A fact that").fill(html)
    button(page, "Remember").click()
    expect(page.get_by_text(html)).to_be_visible()
    go(page, "Recalls")
    page.get_by_label("What would you ask").fill("which port does staging use?")
    button(page, "Recall").click()
    button(page, "Useful").click()
    expect(button(page, "Useful")).to_have_attribute("aria-pressed", "true")
    go(page, "Learning")
    expect(page.get_by_text("Too early to tell")).to_be_visible()
    assert page.title() == "Salience"


def test_it_shows_that_learning_wins_and_manages_memories_and_sources(page, start):
    sidecar = start()
    sidecar.remember(memories=notes(NOTES) + notes(BACKUPS, project="/code/shop", entity="Backup"))
    ask = {"query": "nightly backup", "project": "/code/shop", "gate": False}
    useful = sidecar.recall(**ask)["memories"][2]["id"]
    for _ in range(12):
        sidecar.feedback(recall_id=sidecar.recall(**ask)["recall_id"], useful=[useful])
    page.reload()
    expect(page.get_by_text("Learning is winning")).to_be_visible()
    for name in "shop", "Backup":
        expect(page.get_by_role("cell", name=name)).to_be_visible()
    go(page, "Recalls")
    expect(page.get_by_text("served alike").first).to_be_visible()

    go(page, "Memories")
    page.get_by_label("Search").fill("vpn")
    button(page, "Search").click()
    expect(page.get_by_role("heading", name="1 memory")).to_be_visible()
    button(page, "Pin").click()
    expect(button(page, "Pin")).to_have_attribute("aria-pressed", "true")
    button(page, "Forget").click()
    expect(page.get_by_role("heading", name="0 memories")).to_be_visible()
    assert "vpn" not in sidecar.texts()

    go(page, "Knowledge")
    for path, outcome in (
        ("/no/such/folder", "there is no file or folder"),
        (ROOT / "examples/show-control/osc", "1 file, 3 chunks"),
    ):
        page.get_by_label("The path").fill(str(path))
        button(page, "Index").click()
        expect(page.get_by_text(outcome)).to_be_visible()
    button(page, "Reindex").click()
    button(page, "Turn off").click()
    expect(button(page, "Turn on")).to_be_visible()
    button(page, "Remove").click()
    expect(page.get_by_role("heading", name="0 sources")).to_be_visible()
    expect(page.get_by_text("No hub is on")).to_be_visible()
