"""A laboratory's folder with a model in it, and two ways to reach the app: a test client and a browser."""

import html
import json
import os
import shutil
import subprocess
import sys
import time
import warnings
from io import BytesIO

import pytest

from evidstat.app.folder.laboratory import Laboratory
from evidstat.app.forms.previews import Reader
from evidstat.app.pages.context import Context
from evidstat.app.runs.runner import Runner
from evidstat.app.runs.worker import answer
from evidstat.app.site import create_site
from support import ROOT

# A folder as format version 1 wrote it, from simulated scores. Never regenerate it once it is released.
SAVED = ROOT / "tests" / "app" / "folders" / "v1"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAVED, tmp_path / "laboratory")


class Visitor:
    """A test client that has the token, and fills in the hidden fields as a browser would."""

    def __init__(self, folder):
        self.laboratory = Laboratory(folder)
        self.laboratory.recover()
        self.runner, reader = Runner(self.laboratory), Reader()
        self.runner._worker = reader.worker = InProcess()
        self.site = create_site(
            Context(self.laboratory, self.runner, reader, lambda: None), "key", 80
        )
        self.client = self.site.test_client()
        self.client.get("/?token=key")

    def get(self, address):
        return self.client.get(address, follow_redirects=True, buffered=True)

    def post(self, address, fields=(), **more):
        data = {"secret": self.site.jinja_env.globals["form_secret"], **dict(fields), **more}
        return self.client.post(address, data=data)

    def start(self, task, **fields):
        return self.post("/drafts", task=task, **fields).location.rpartition("/")[2][:16]

    def draft(self, id):
        return self.laboratory.drafts.get(id)

    def send(self, id, action, fields=(), **more):
        self.post(
            f"/drafts/{id}",
            {"revision": self.draft(id).revision, "action": action, **dict(fields), **more},
        )
        return self.draft(id)

    def wait(self, id, until=lambda run: run["finished"]):
        deadline = time.monotonic() + 120
        while not until(self.get(f"/drafts/{id}/progress").json):
            assert time.monotonic() < deadline
            time.sleep(0.03)
        return self.laboratory.records.made_from(id)

    def run(self, id, fields=()):
        self.post(
            f"/drafts/{id}", {"revision": self.draft(id).revision, "action": "run", **dict(fields)}
        )
        record = self.wait(id)
        assert record, self.draft(id).problem
        return record

    def run_on(self, frame, task, fields=(), **start):
        """A validation or a check of a table, as it is read unasked."""
        id = self.start(task, **start)
        self.send(
            id, "update", {"add-data": (BytesIO(frame.to_csv(index=False).encode()), "t.csv")}
        )
        assert self.send(id, "confirm").is_confirmed, self.draft(id).problem
        return self.run(id, {"step": "run", "bootstrap": "50", **dict(fields)})

    def weigh(self, text="score\n1.5", fields=(), model="0001-Voices"):
        fields = {"word-id": "C-1", "table-0-way": "paste", "table-0-text": text, **dict(fields)}
        return self.run(self.start("case-scores", model=model), fields)

    def again(self, record, **fields):
        return self.post(f"/{record.kind}/{record.id}/again", fields).location.rpartition("/")[2]

    def page_of(self, record):
        return " ".join(self.get(f"/{record.kind}/{record.id}").text.split())

    def report_of(self, record):
        (name,) = (self.laboratory.records.path(record) / "report").glob("*.html")
        return html.unescape(self.get(f"/{record.kind}/{record.id}/files/report/{name.name}").text)


class InProcess:
    """In place of a worker, which takes seconds to start. The browser's tests have real ones."""

    def ask(self, job, hear=lambda *progress: None):
        with warnings.catch_warnings():
            return json.loads(json.dumps(answer(json.loads(json.dumps(job)), hear)))

    prepare = stop = end = lambda self: None


@pytest.fixture
def visitor(folder, monkeypatch):
    monkeypatch.setenv("EVIDSTAT_TRACEBACK", "1")
    visitor = Visitor(folder)
    yield visitor
    visitor.runner.close()


@pytest.fixture
def launch():
    """Start the real command on a folder, for its process and its address."""
    processes = []

    def start(folder, *words):
        command = [sys.executable, "-m", "evidstat_cli", "app", folder, "--no-browser", *words]
        environment = os.environ | {"EVIDSTAT_TRACEBACK": "1"}
        processes.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        )
        return processes[-1], processes[-1].stdout.readline().strip()

    yield start
    for process in processes:
        with process:
            process.terminate()


@pytest.fixture
def page():
    """A page on a small laptop's screen, which must ask no other host for anything, and have no fault."""
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page, faults = browser.new_page(viewport={"width": 1280, "height": 640}), []
        page.set_default_timeout(60_000)
        own = ("http://127.0.0.1:", "data:")
        page.on(
            "request", lambda request: request.url.startswith(own) or faults.append(request.url)
        )
        page.on("response", lambda response: response.status < 404 or faults.append(response.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console",
            lambda message: "Security Policy" in message.text and faults.append(message.text),
        )
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        browser.close()
    assert faults == []
