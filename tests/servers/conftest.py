import http.client
import shutil
import subprocess
from urllib.parse import urlsplit

import orjson
import pytest
from playwright.sync_api import expect, sync_playwright

from support import CHROMIUM_FLAGS, SALIENCE


class Web:
    def __init__(self, store, *flags):
        self.process = subprocess.Popen([SALIENCE, "--db", store, "web", "--port", "0", *flags], stdout=subprocess.PIPE)
        self.url = self.process.stdout.readline().decode().split()[-1]
        self.authorised = {"Authorization": f"Bearer {self.url.split('token=')[1]}"}

    def ask(self, path, body=None, **headers):
        """The status and the body. With a body it is a POST."""
        connection = http.client.HTTPConnection("127.0.0.1", urlsplit(self.url).port, timeout=60)
        connection.request(
            "GET" if body is None else "POST", path, None if body is None else orjson.dumps(body), headers
        )
        with connection.getresponse() as response:
            return response.status, response.read().decode()


@pytest.fixture
def web(store, shared_sidecar):
    started = []

    def web(*flags, store=store):
        started.append(Web(store, *flags))
        return started[-1]

    yield web
    for server in started:
        server.process.terminate()
        assert server.process.wait(30) == 0


@pytest.fixture(scope="module")
def browser():
    """For a module, since Playwright holds an event loop that asynchronous tests cannot share."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
