"""Screenshots of the dashboard, light and dark, on the sample notes with a few weeks of made-up feedback."""

import argparse
import random
import shutil
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

from playwright.sync_api import sync_playwright

from salience.evaluation.streams import Remember, read_stream
from support import CHROMIUM_FLAGS, ROOT, SALIENCE, Sidecar

# Vague prompts, each with the note that this team turns out to mean.
HABITS = {
    "anything to know about the database?": "db-mig",
    "what should I check before releases?": "rel-log",
    "working on billing today": "money",
    "touching the stock page": "scanner",
    "the tests are failing again": "clock",
    "a question about bookings": "tz",
}


def fill(store):
    sidecar, rng = Sidecar(store), random.Random(0)
    events = read_stream(ROOT / "sidecar/salience/evaluation/sample.jsonl").events
    sidecar.remember(memories=[event.as_memory() for event in events if isinstance(event, Remember)])
    plain = [(ask.text, ask.useful[0]) for ask in events if getattr(ask, "useful", None)]
    for number in range(110):
        now = (events[-1].at + timedelta(hours=5 * number)).isoformat()
        query, useful = rng.choice(list(HABITS.items()) if rng.random() < 0.8 else plain)
        project = rng.choice(["spokeshop", "spokeshop", "till"])
        recall = sidecar.recall(query=query, project=project, gate=False, limit=3, now=now)
        sidecar.feedback(recall_id=recall["recall_id"], useful=[useful], now=now)
        if number % 35 == 34:
            sidecar.train_from_db(now=now)
    sidecar.add_source(path=str(ROOT / "examples/show-control"), domain="stage")
    sidecar.finish()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        fill(store := Path(scratch, "store.db"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        with subprocess.Popen([SALIENCE, "web", "--port", "0", "--db", store], stdout=subprocess.PIPE) as server:
            url = server.stdout.readline().decode().split()[-1]
            for scheme in "light", "dark":
                for name in "learning", "recalls", "memories", "knowledge":
                    page = browser.new_page(color_scheme=scheme, viewport={"width": 1120, "height": 1180})
                    page.goto(f"{url}#{name}")
                    page.wait_for_selector(".card")
                    page.screenshot(path=folder / f"{name}-{scheme}.png")
            server.terminate()


if __name__ == "__main__":
    main()
