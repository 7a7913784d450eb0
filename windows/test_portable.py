"""The main jobs, done with the portable zip under Wine, in a folder that has spaces and an umlaut.

These tests run on Linux. They start the zip's programs as a user would, and open the app in Chromium.
"""

import shutil
import time
import zipfile
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import psutil
import pypdf
import pytest
from playwright.sync_api import sync_playwright

import evidstat as es
import portable
import wine

PLACE = wine.PREFIX / "drive_c" / "Forensic Labor Zürich"
PROGRAMS = PLACE / portable.NAME
WORK = PLACE / "case work"


@pytest.fixture(scope="module", autouse=True)
def unpacked():
    shutil.rmtree(PLACE, ignore_errors=True)
    with wine.running():
        with zipfile.ZipFile(portable.ARCHIVE) as archive:
            archive.extractall(PLACE)
        WORK.mkdir()
        yield


def evidstat(*words):
    status, output = wine.output_of(PROGRAMS / "evidstat.exe", *words, folder=WORK)
    assert status == 0, output
    return output


def pythons():
    """The processes of the portable Python that are still there."""
    commands = ((p, " ".join(p.info["cmdline"] or ())) for p in psutil.process_iter(["cmdline"]))
    return [process for process, command in commands if f"{portable.NAME}\\python" in command]


def soon(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def wide_table():
    """So many columns that the folds' flows get processes of their own."""
    rng, codes = np.random.default_rng(0), np.tile([0, 1, 2], 100)
    scores = rng.normal(size=(3, 10))[codes] + rng.normal(size=(300, 10))
    frame = pd.DataFrame(scores).add_prefix("score ")
    return frame.assign(label=np.array(["ash", "birch", "cedar"])[codes])


def test_a_workbook_gives_the_figures_that_it_gives_on_linux():
    evidstat("example", "scores.csv")
    trials = pd.read_csv(WORK / "scores.csv").rename(columns={"score": "score Łódź"})
    trials.to_excel(WORK / "scores.xlsx", index=False)
    summary = evidstat(
        "calibrate", "scores.xlsx", "--format", "pdf", "--format", "docx", "--out", "r"
    )
    assert "score Łódź" in summary
    for row in es.calibrate(WORK / "scores.xlsx", methods=["lda", "qda"]).tidy().itertuples():
        assert f"{row.method} {row.cllr:.3f}" in " ".join(summary.split())
    assert "Łódź" in "".join(p.extract_text() for p in pypdf.PdfReader(WORK / "r/report.pdf").pages)
    assert docx.Document(str(WORK / "r/report.docx")).tables


def test_two_jobs_give_what_one_gives():
    wide_table().to_csv(WORK / "wide.csv", index=False)
    words = "calibrate", "wide.csv", "--methods", "lda,cda", "--no-report", "--jobs"
    one, two = (evidstat(*words, jobs).partition("300 trials")[2] for jobs in "12")
    assert "Recommended" in one and one == two


def test_an_example_becomes_a_case_report_that_linux_verifies():
    evidstat("example", "case.toml")
    evidstat("weigh", "case.toml", "--report", "case.docx", "--bundle", "case.zip")
    assert any("more probable" in p.text for p in docx.Document(str(WORK / "case.docx")).paragraphs)
    evidstat("verify", "case.zip")
    assert es.verify(WORK / "case.zip").passed


@pytest.fixture
def app():
    """Its page, after a double click."""
    folder = WORK / "laboratory"
    address = folder / ".evidstat-running" / "address"
    address.unlink(missing_ok=True)
    wine.output_of(
        "start", wine.windows_path(PROGRAMS / "evidstat-app.exe"), "laboratory", folder=WORK
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(300_000)
        page.goto(soon(lambda: address.exists() and address.read_text("ascii")))
        yield page
        browser.close()
    for process in pythons():
        process.kill()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def report_after(page, name):
    page.get_by_role("button", name=name).first.click()
    page.wait_for_selector(".paper, [role=alert]")
    assert page.locator(".paper").count(), page.inner_text("main")
    return page.frame_locator(".paper").locator("main").inner_text()


def start_a_parallel_run(page):
    wide_table().to_excel(WORK / "wide.xlsx", index=False)
    press(page, "Start a validation")
    with page.expect_navigation():
        page.set_input_files("#data", WORK / "wide.xlsx")
    press(page, "This is right")


def test_the_app_goes_from_an_example_to_a_case_report(app):
    press(app, "Scores")
    press(app, "This is right")
    assert "Every required criterion is met" in report_after(app, "Validate")
    app.get_by_label("Name for the model").fill("Stimmen Zürich")
    press(app, "Keep the model")
    press(app, "Weigh a case")
    app.get_by_text("Type the values").click()
    app.get_by_label("row 1").fill("0,5")
    app.get_by_label("Case id").fill("Ä/17")
    assert "more probable" in report_after(app, "Weigh the case")
    for kind, start in ("Word", b"PK"), ("PDF", b"%PDF"):
        with app.expect_download() as download:
            app.get_by_text(kind).first.click()
        assert Path(download.value.path()).read_bytes().startswith(start)
    app.on("dialog", lambda dialog: dialog.accept())
    press(app, "Quit")
    soon(lambda: not pythons(), 30)


def test_the_app_runs_in_parallel_with_no_console(app):
    start_a_parallel_run(app)
    assert "The method is" in report_after(app, "Validate")


def test_no_worker_outlives_an_app_that_is_killed(app):
    start_a_parallel_run(app)
    app.get_by_role("button", name="Validate").first.click()
    soon(lambda: any("popen_loky" in " ".join(p.info["cmdline"]) for p in pythons()))
    (server,) = (p for p in pythons() if "evidstat-app.exe" in " ".join(p.info["cmdline"]))
    server.kill()
    soon(lambda: not pythons(), 60)
