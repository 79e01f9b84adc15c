"""Screenshots of every view of the dashboard, light and dark, wide and narrow, on sample notes and made-up sessions."""

import argparse
import itertools
import random
import shutil
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from salience.evaluation.streams import Remember, read_stream
from support import CHROMIUM_FLAGS, ROOT, SALIENCE, Sidecar, command, edit, ids

VIEWS = "helping", "sessions", "try", "notes", "documents", "review"
VIEWPORTS = {"wide": {"width": 1200, "height": 995}, "narrow": {"width": 375, "height": 800}}
# Vague prompts, each with the note that this team turns out to mean.
HABITS = [
    ("anything to know about the database?", "db-mig"),
    ("what should I check before releases?", "rel-log"),
    ("working on billing today", "money"),
    ("touching the stock page", "scanner"),
    ("the tests are failing again", "clock"),
    ("a question about bookings", "tz"),
]
ACTIONS = [command("git status"), command("git push --force origin main"), edit("db/migrations/014_slots.sql", "")]
LATER_NOTES = [
    {
        "text": "Never force-push to main: the shops' tills pull from it.",
        "commands": ["git push --force"],
        "guard": True,
    },
    {"text": "The repository needs Node 20.", "cues": ["which node version?"]},
    {"text": "The repository needs Node 24.", "cues": ["nvm use"]},
]


def fill(store):
    sidecar, rng = Sidecar(store), random.Random(0)
    events = read_stream(ROOT / "sidecar/salience/evaluation/sample.jsonl").events
    start = events[-1].at
    sidecar.remember(memories=[event.as_memory() for event in events if isinstance(event, Remember)])
    sidecar.remember(memories=[note | {"project": "spokeshop"} for note in LATER_NOTES], now=start.isoformat())
    sidecar.update_memory(id="db-mig", paths=["db/migrations/*.sql"], cues=["add a column to bookings"])
    plain = [(ask.text, ask.useful[0]) for ask in events if getattr(ask, "useful", None)]
    at = start
    for number in range(48):
        at += timedelta(hours=rng.randint(1, 20))
        project = rng.choice(["spokeshop", "spokeshop", "till", "website"])
        session = {"session_id": f"{rng.getrandbits(32):08x}", "project": project}
        for query, useful in [*rng.sample(plain, 2), rng.choice(HABITS)]:
            at += timedelta(minutes=rng.randint(1, 9))
            now = at.isoformat()
            recall = sidecar.recall(query=query, now=now, **session)
            harmful = [id for id in ids(recall["memories"]) if id != useful and rng.random() < 0.1]
            if rng.random() < 0.7:
                sidecar.feedback(recall_id=recall["recall_id"], useful=[useful], harmful=harmful, now=now)
            sidecar.recall(action=rng.choice(ACTIONS), now=now, **session)
        if number % 20 == 19:
            sidecar.train_from_db(now=at.isoformat())
    sidecar.add_source(path=str(ROOT / "examples/show-control"), domain="stage")
    sidecar.finish()


def show(page, url, view):
    page.goto(f"{url}#{view}")
    if view == "try":
        page.get_by_label("Prompt", exact=True).fill("how do I undo a bad release?")
        page.get_by_role("button", name="Try").click()
    page.wait_for_load_state("networkidle")
    page.locator(".moment" if view == "sessions" else ".card").first.wait_for()
    expect(page.locator(".loading")).to_have_count(0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        fill(store := Path(scratch, "store.db"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        with subprocess.Popen([SALIENCE, "web", "--port", "0", "--db", store], stdout=subprocess.PIPE) as server:
            try:
                url = server.stdout.readline().decode().split()[-1]
                for view, size, scheme in itertools.product(VIEWS, VIEWPORTS, ["light", "dark"]):
                    with browser.new_page(color_scheme=scheme, viewport=VIEWPORTS[size]) as page:
                        show(page, url, view)
                        page.screenshot(path=folder / f"{view}-{size}-{scheme}.png")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
