"""The folder as the laboratory's record: what survives a restart, a cancel, a crash and a kill."""

import http.client
import http.cookiejar
import json
import os
import re
import socket
import sys
import urllib.parse
import urllib.request
from pathlib import Path

import psutil
import pytest

from evidstat.app.folder.records import KINDS
from evidstat.app.runs.processes import Worker
from support import quiet, speaker_trials

pytestmark = quiet
MODEL = "0001-Voices"


def finished_files(folder):
    paths = (path for kind in KINDS for path in (folder / kind).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths}


def test_every_page_and_file_of_a_saved_folder_opens(visitor, folder):
    seen, waiting = {}, ["/"]
    while waiting:
        if (address := waiting.pop()) not in seen:
            answer = seen[address] = visitor.get(address)
            is_page = answer.mimetype == "text/html"
            waiting += re.findall(r'(?:href|src)="(/[^"]*)"', answer.text) if is_page else []
    assert {answer.status_code for answer in seen.values()} == {200}
    opened = {
        urllib.parse.unquote(address).partition("?")[0].replace("/files/", "/") for address in seen
    }
    saved = {
        f"/{path.relative_to(folder).as_posix()}"
        for path in finished_files(folder)
        if path.name[0] != "."
    }
    assert saved - opened == {f"/models/{MODEL}/record.json"}
    assert all(
        text in seen["/"].text for text in ("Voices", "Holds", "A-17", "is under 0.9", "B-2")
    )


def test_a_damaged_record_is_named_and_its_number_is_not_used_again(visitor, folder):
    (folder / "models" / "0007-torn").mkdir()
    assert "models/0007-torn" in visitor.get("/").text
    with visitor.laboratory.records.staging() as staged:
        assert visitor.laboratory.records.add("models", staged, "New", origin="").id == "0008-New"


def test_a_model_is_kept_once_and_a_name_is_used_once(visitor, folder):
    before = finished_files(folder)
    assert (
        visitor.post("/validations/0001-Voices/keep", name="Other").location == f"/models/{MODEL}"
    )
    assert finished_files(folder) == before
    (folder / "validations/0001-Voices").rename(folder / "validations/0002-Voices")
    assert visitor.post("/validations/0002-Voices/keep", name="New").location == f"/models/{MODEL}"
    other = visitor.run_on(speaker_trials(3), "scores", {"methods": "lda"})
    assert "already" in visitor.post(f"/validations/{other.id}/keep", name=" voices").text


@pytest.mark.parametrize("made", ["yesterday", 5, None, "0001-01-01T00:00:00+14:00"])
def test_a_bad_date_in_a_record_spoils_no_page(visitor, folder, made):
    for path in folder.glob("*/*/record.json"):
        path.write_text(
            json.dumps(json.loads(path.read_text("utf-8")) | {"made": made}), encoding="utf-8"
        )
    pages = [
        f"/{path.parent.relative_to(folder).as_posix()}" for path in folder.glob("*/*/record.json")
    ]
    assert {visitor.get(address).status_code for address in ["/", *pages]} == {200}


def test_a_folder_that_cannot_be_written_is_a_clear_error(visitor, folder, monkeypatch):
    def refuse(*arguments, **keywords):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("os.mkdir", refuse)  # the tests may run as root, whom no mode stops
    answers = [
        visitor.post("/drafts", task="scores", example="yes"),
        visitor.post("/cases/0001-A-17-v1/again"),
        visitor.post("/cases/0001-A-17-v1/withdraw", reason="Wrong exhibit."),
    ]
    assert {answer.status_code for answer in answers} == {400}
    assert all("Permission denied" in answer.text and "--" not in answer.text for answer in answers)
    assert visitor.get("/").status_code == 200


@pytest.mark.parametrize("ending", ["cancelled", "stopped unexpectedly"])
def test_a_run_that_is_cut_short_leaves_nothing_but_its_draft(visitor, folder, ending):
    before, id = finished_files(folder), visitor.start("scores", example="yes")
    visitor.send(id, "confirm")
    visitor.runner._worker = Worker("jobs.warm_up")
    visitor.send(id, "run", {"word-title": "Mine"}, step="run")
    visitor.wait(
        id, lambda run: run["step"] == ("Fitting" if ending == "cancelled" else "Starting")
    )
    waiting = visitor.start("case-scores", model=MODEL)
    visitor.send(waiting, "run", {"word-id": "W-1", "table-0-way": "type", "table-0-cell": "1"})
    assert re.findall(r">(Running|Waiting)<", visitor.get("/").text) == ["Running", "Waiting"]
    visitor.post(f"/drafts/{waiting}/cancel")
    worker = psutil.Process(visitor.runner._worker.pid)
    family = [worker, *worker.children(recursive=True)]
    if ending == "cancelled":
        visitor.post(f"/drafts/{id}/cancel")
    else:
        worker.kill()
    assert visitor.wait(id) is None
    assert ending in (page := visitor.get(f"/drafts/{id}").text) and 'value="Mine"' in page
    assert finished_files(folder) == before
    assert not list(folder.glob(".evidstat-running/scratch/*"))
    assert all_ended(family)


def all_ended(processes):
    """An orphan that has ended stays a zombie where nothing reaps it."""
    for _ in range(100):
        processes = [
            p for p in psutil.wait_procs(processes, 0.1)[1] if p.status() != psutil.STATUS_ZOMBIE
        ]
        if not processes:
            return True
    return False


def test_a_killed_app_leaves_no_process_and_its_work_comes_back(launch, folder, request):
    server, address = launch(folder)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{40,}", address)
    listening = {c.laddr.ip for c in psutil.Process(server.pid).net_connections()}
    assert listening == {"127.0.0.1"} or (os.name == "nt" and not listening)  # Wine lists none
    assert launch(folder)[1] == address
    handlers = (
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar()),
    )
    browser, (saved,) = urllib.request.build_opener(*handlers), folder.glob("drafts/*/draft.json")
    with browser.open(address) as home:
        secret = re.search(r'name="secret" value="(.*?)"', home.read().decode())[1]
    stranger = http.client.HTTPConnection(urllib.parse.urlsplit(address).netloc, timeout=20)
    stranger.request("POST", "/drafts", headers={"Content-Length": str(10**9)})
    assert stranger.getresponse().status == 403, "it is refused before any of its body comes"
    stranger.close()
    fields = {
        "secret": secret,
        "revision": json.loads(saved.read_text("utf-8"))["revision"],
        "action": "run",
    }
    fields |= {"word-id": "B-2", "table-0-way": "type", "table-0-cell": "2"}
    browser.open(
        f"{home.url}drafts/{saved.parent.name}", urllib.parse.urlencode(fields).encode()
    ).close()
    before, children = finished_files(folder), psutil.Process(server.pid).children(recursive=True)
    server.kill()
    assert children and all_ended(children)
    visitor = request.getfixturevalue("visitor")
    assert "closed during this run" in visitor.get(f"/drafts/{saved.parent.name}").text
    assert finished_files(folder) == before


def test_a_port_in_use_or_a_file_for_a_folder_is_a_clear_error(cli, here):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        answer = cli("app", "lab", "--no-browser", "--port", taken.getsockname()[1], status=2)
    assert "Choose another port" in answer.stderr
    (here / "file").touch()
    assert "is a file" in cli("app", "file", status=2).stderr


@pytest.mark.parametrize("library_fails", [False, True])
def test_a_double_click_that_fails_says_so_in_the_browser(here, monkeypatch, library_fails):
    from evidstat_cli import launcher

    (here / "file").touch()
    monkeypatch.setattr("sys.argv", ["evidstat-app", "file"])
    monkeypatch.setattr("tempfile.tempdir", str(here))
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    monkeypatch.setattr("pathlib.Path.home", lambda: here)
    if library_fails:
        monkeypatch.setitem(sys.modules, "evidstat.app.server", None)
    with pytest.raises(SystemExit):
        launcher.main()
    (page,) = here.glob("*.html")
    cause = "evidstat.app.server" if library_fails else "Cannot write file"
    assert all(text in page.read_text("utf-8") for text in (cause, "evidstat-app.log"))
    assert cause in (here / "evidstat-app.log").read_text("utf-8")


def held(times, monkeypatch):
    """Refuse so many renamings of a folder, as Windows does while a virus scanner holds a file of it."""
    replace, refusals = Path.replace, iter(range(times))

    def refusing(source, target):
        if source.is_dir() and next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr("evidstat.io.writing._WAITS", (0, 0, 0))


@pytest.mark.parametrize("times", [2, 1000])
def test_a_run_is_kept_though_its_files_are_held(visitor, monkeypatch, times):
    held(times, monkeypatch)
    assert "C-1" in visitor.report_of(visitor.weigh())
    assert not list(visitor.laboratory.root.glob(".evidstat-running/scratch/*"))


def test_finished_work_that_cannot_be_placed_is_never_deleted(visitor, monkeypatch):
    held(1000, monkeypatch)
    monkeypatch.setattr("shutil.copytree", lambda *_, **__: Path("nowhere/at/all").rmdir())
    id = visitor.start("case-scores", model="0001-Voices")
    visitor.send(
        id, "run", {"word-id": "C-1", "table-0-way": "paste", "table-0-text": "score\n1.5"}
    )
    assert visitor.wait(id) is None
    assert "Move that folder" in str(visitor.draft(id).problem)
    visitor.laboratory.recover()
    (kept,) = visitor.laboratory.root.glob(".evidstat-running/scratch/*")
    kept.rename(visitor.laboratory.root / "cases" / "0002-C-1-v1")
    assert "C-1" in visitor.report_of(visitor.laboratory.records.made_from(id))
