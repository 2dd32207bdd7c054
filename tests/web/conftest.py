import shutil
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from aiclean_dagster.web.app import create_app
from tests.servers import eventually, missing
from tests.web.visiting import CHROMIUM_FLAGS, DAGSTER_URL, client_of


@pytest.fixture
def client(project):
    yield client_of(project.home)
    _wait_for_runs()


def _wait_for_runs():
    for thread in threading.enumerate():
        if thread.name.startswith("batch-"):
            thread.join()


@pytest.fixture
def address(project):
    """The app, served on a loopback port of its own."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(project.home, DAGSTER_URL), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        eventually(lambda: server.started, every=0.02)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()
    _wait_for_runs()


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, address):
    """A browser tab in English. A script error, a broken content policy or a request elsewhere fails the test."""
    context = browser.new_context(base_url=address, locale="en-GB", viewport={"width": 1440, "height": 900})
    tab, faults = context.new_page(), []
    tab.set_default_timeout(90_000)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    tab.on("request", lambda request: address not in request.url and faults.append(request.url))
    yield tab
    context.close()
    assert not faults
