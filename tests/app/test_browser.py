"""The app in Chromium, as a person uses it: each kind of input, from the upload to the case report."""

import json
import os
import re
import shlex
from pathlib import Path

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import evidstat as es
from evidstat.workflows.example import conclusions_csv
from support import amounts_frame, quiet, speaker_trials

pytestmark = quiet

UNLABELLED = """() => [...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
    .filter((control) => !control.labels.length && !control.ariaLabel).map((control) => control.name)"""
TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"


def leading_on(page, act, *words):
    """Do what brings a new page, and hold that to what every page must meet."""
    with page.expect_navigation():
        act(*words)
    if not page.locator("[data-progress]").count() and "/drafts/" in page.url:
        assert page.evaluate(UNLABELLED) == []
        assert not page.evaluate(TOO_WIDE)


def press(page, name):
    leading_on(page, page.get_by_role("button", name=name).first.click)


def run(page, name):
    """Start a run, and wait for the text of its report."""
    page.get_by_role("button", name=name).first.dblclick()
    page.wait_for_selector(".paper")
    return page.frame_locator(".paper").locator("main").inner_text()


def validate_quickly(page):
    press(page, "This is right")
    page.get_by_text("Measures and criteria").click()
    page.get_by_label("Resamples").fill("20")
    page.get_by_label("The cost is under", exact=True).clear()
    page.get_by_label("The cost is under", exact=True).press_sequentially("0,9")


def repeated(page, folder, cli, *more):
    """What the command that the page shows gives, in the record's folder."""
    page.get_by_text("The command that repeats this").click()
    os.chdir(folder / page.url.split("/", 3)[3])
    return cli(*shlex.split(page.locator("#command").inner_text())[1:], *more).stdout


def test_scores_from_a_workbook_to_an_overruled_case(page, launch, here, cli):
    trials = (
        speaker_trials().rename(columns={"score": "<b>likeness"}).astype({"<b>likeness": object})
    )
    with pd.ExcelWriter("book.xlsx") as book:
        trials.to_excel(book, sheet_name="clean", index=False)
        trials.iloc[300, 0] = "see notes"
        trials.to_excel(book, sheet_name="untidy", index=False)
    page.goto(launch(here / "lab")[1])
    leading_on(page, page.get_by_role("link", name="Laboratory").click)
    page.get_by_label("Name of the laboratory").fill("North <i>Lab")
    page.get_by_label("Words, row 2").fill("slight support")
    press(page, "Save")
    leading_on(page, page.get_by_role("link", name="Home").click)
    press(page, "Start a validation")
    leading_on(page, page.set_input_files, "#data", "book.xlsx")
    expect(page.get_by_role("alert")).to_contain_text("Choose one with “Sheet”")
    leading_on(page, page.get_by_label("Sheet").select_option, "untidy")
    expect(page.locator("td.fault")).to_contain_text("see notes")
    expect(page.get_by_role("alert")).to_contain_text("row 302")
    leading_on(page, page.get_by_label("Sheet").select_option, "clean")
    page.get_by_label("Role of b", exact=True).evaluate("(role) => role.scrollIntoView()")
    top = page.evaluate("scrollY")
    for column, role in (("b", ""), ("b", "source"), ("room", "by")):
        leading_on(page, page.get_by_label(f"Role of {column}", exact=True).select_option, role)
        expect(page.get_by_label("Role of room")).to_be_in_viewport()
    assert top > 0 and page.evaluate("scrollY") > 0
    expect(page.locator(".counts")).to_contain_text("400")
    press(page, "This is right")
    leading_on(page, page.go_back)
    expect(page.get_by_role("heading", level=1)).to_have_text("Check how the file is read")
    validate_quickly(page)
    for name in ("qda", "cda", "blend"):
        page.get_by_label(f"({name})").uncheck()
    page.get_by_label("The equal error rate").fill("250")
    press(page, "Validate")
    expect(page.get_by_label("The equal error rate")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_label("(cda)")).not_to_be_checked()
    page.get_by_label("The equal error rate").fill("25%")
    assert "Every required criterion is met" in run(page, "Validate")

    again = json.loads(repeated(page, here / "lab", cli, "--json", "--no-report"))
    assert again["methods"] == json.loads(Path("report/results.json").read_text("utf-8"))["methods"]
    assert (list(again["methods"]), again["input"]["by"]) == (["lda", "logistic"], ["room"])
    page.get_by_text("Download a table").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Idempotence-checks.csv").click()
    assert pd.read_csv(download.value.path()).iloc[:, 0].tolist() == ["lda", "logistic"]

    page.get_by_label("Name for the model").fill("Voices")
    press(page, "Keep the model")
    press(page, "Weigh a case")
    page.get_by_text("Type the values").click()
    page.get_by_label("row 1").fill("1.5.2")
    page.get_by_label("Case id").fill("A/17")
    page.get_by_role("button", name="Weigh the case").click()
    expect(page.get_by_label("row 1")).to_have_attribute("aria-invalid", "true", timeout=90_000)
    page.get_by_label("row 1").fill("90,5")
    assert "No likelihood ratio can be given" in run(page, "Weigh the case")
    press(page, "Overrule")
    expect(page.locator(".error-text")).to_contain_text("Give your reason")
    page.get_by_label("Your reason").fill("It is a copy <script>")
    with page.expect_navigation(url=re.compile("v2$")):
        page.get_by_role("button", name="Overrule").dblclick()
    report = page.frame_locator(".paper").locator("main").inner_text()
    assert all(
        text in report for text in ("times more probable", "It is a copy <script>", "North <i>Lab")
    )
    assert sorted(path.name for path in (here / "lab/cases").iterdir()) == [
        "0001-A-17-v1",
        "0002-A-17-v2",
    ]
    again = json.loads(repeated(page, here / "lab", cli, "--json"))
    assert again["log10_lr"] == pd.read_csv("weighed.csv").log10_lr[0]


def test_measurements_from_a_dropped_file_to_a_case_of_several_exhibits(page, launch, here):
    frame = amounts_frame(42, rows=6)
    page.goto(launch(here / "lab")[1])
    press(page, "Start a validation")
    page.get_by_label("Measurements").check()
    dropped = """(text) => { const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "glass.csv"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true })); }"""
    leading_on(page, page.evaluate, dropped, frame[:240].to_csv(index=False, sep=";", decimal=","))
    leading_on(page, page.get_by_label("Transform").select_option, "log10")
    validate_quickly(page)
    page.get_by_text("Methods and their validation").click()
    for name in ("kernel", "mixture", "cosine"):
        page.get_by_label(f"({name})").uncheck()
    run(page, "Validate")
    page.get_by_label("Name for the model").fill("Glass")
    press(page, "Keep the model")
    expect(page.locator(".facts").first).to_contain_text("Logarithms")
    press(page, "Weigh a case")

    window, coat, shoe = frame[240:243], frame[243:246], frame[246:248]
    window.to_excel("window.xlsx", index=False)
    page.get_by_label("Case id").fill("G-1")
    leading_on(page, page.set_input_files, "#table-0-file", "window.xlsx")
    page.locator("#table-1").get_by_text("Paste from").click()
    page.locator("#table-1").get_by_label("Name of the item").fill("Item #3")
    page.locator("#table-1 textarea").fill(
        coat.iloc[:, 1:].to_csv(index=False, header=False, sep="\t")
    )
    press(page, "Weigh the case")
    expect(page.locator("#table-1-error")).to_contain_text("no headings")
    page.locator("#table-1 textarea").fill(coat.to_csv(index=False, sep="\t"))
    page.locator("#table-0").get_by_label("Name of the item").fill("AB/1")
    press(page, "Add a recovered item")
    page.locator("#table-2").get_by_text("Type the values").click()
    pasted = """(cell, text) => { const clipboardData = new DataTransfer();
        clipboardData.setData("text", text);
        cell.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true })); }"""
    block = shoe.iloc[:, 1:].to_csv(index=False, header=False, sep="\t")
    page.locator("#table-2 .grid input").first.evaluate(pasted, block)
    report = run(page, "Weigh the case")
    assert (
        "Item #3 against AB/1" in report
        and "Recovered 2 against AB/1" in report
        and "(2)" not in report
    )
    (case,) = (here / "lab/cases").iterdir()
    expected = es.apply(case / "model.json", control=window, recovered=[coat, shoe])
    assert pd.read_csv(case / "weighed.csv").log10_lr.tolist() == pytest.approx(
        expected.log10_lr.tolist()
    )


def test_conclusions_with_a_key_by_keyboard_and_then_quit(page, launch, here):
    Path("all.csv").write_text(conclusions_csv(), encoding="utf-8")
    frame = pd.read_csv("all.csv").head(900)
    frame.drop(columns="label").to_csv("said.csv", index=False)
    frame.drop(columns="conclusion").to_csv("truth.csv", index=False)
    server, address = launch(here / "lab")
    page.goto(address.partition("?")[0])
    expect(page.get_by_role("heading")).to_have_text("This page is locked")
    page.goto(address)
    leading_on(page, page.get_by_role("button", name="Start a validation").press, "Enter")
    page.get_by_label("Conclusions").press("Space")
    leading_on(page, page.set_input_files, "#data", "said.csv")
    if not page.locator("#fold-files[open]").count():
        page.get_by_text("Add a second file").press("Enter")
    leading_on(page, page.set_input_files, "#key", "truth.csv")
    page.get_by_label("Role of examiner").press("C")
    press(page, "Apply my choices")
    expect(page.get_by_label("Role of examiner")).to_have_value("condition")
    validate_quickly(page)
    run(page, "Validate")
    page.get_by_label("Name for the model").fill("Prints")
    leading_on(page, page.get_by_label("Name for the model").press, "Enter")
    press(page, "Weigh a case")
    page.get_by_label("Case id").fill("P-1")
    Path("case.csv").write_text("examiner,conclusion\nE07,Identification\n", encoding="utf-8")
    leading_on(page, page.set_input_files, "#table-0-file", "case.csv")
    assert "times more probable if the items have the same source" in run(page, "Weigh the case")
    page.evaluate("frames[0].print = () => (window.printed = true), null")
    page.get_by_role("link", name="Print", exact=True).click()
    assert page.evaluate("window.printed")

    press(page, "Change and weigh again")
    children = psutil.Process(server.pid).children(recursive=True)
    press(page, "Quit")
    assert server.wait(30) == 0
    assert children and psutil.wait_procs(children, 10)[1] == []


def test_a_released_folder_is_corrected_checked_and_its_model_retired(page, launch, folder, here):
    def go(link):
        leading_on(page, page.get_by_role("link", name=link, exact=True).first.click)

    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(launch(folder)[1])
    assert not page.evaluate(TOO_WIDE)
    expect(page.get_by_role("button", name="Quit")).to_be_in_viewport(ratio=1)
    page.get_by_label("Case id").fill("a17")
    press(page, "Find")
    expect(page.get_by_role("link", name="A-17")).to_be_in_viewport()
    page.set_viewport_size({"width": 1280, "height": 640})

    go("A-17")
    press(page, "Change and weigh again")
    page.get_by_label("Case id").fill("A-71")
    page.get_by_label("Why it is replaced").fill("The id was mistyped.")
    page.get_by_role("button", name="Add a row").click()
    page.get_by_label("row 2").fill("0.5")
    press(page, "Save for later")
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(page.get_by_label("row 2")).to_have_value("0.5")
    press(page, "Weigh the case")
    expect(page.get_by_role("alert")).to_contain_text("several rows")
    page.get_by_label("One pair of sources").check()
    assert "The id was mistyped." in run(page, "Weigh the case")
    go("1")
    expect(page.frame_locator(".paper").get_by_role("alert")).to_contain_text("SUPERSEDED")

    go("Voices")
    press(page, "Check it on new comparisons")
    speaker_trials(7).eval("score = score - 4").to_csv("later.csv", index=False)
    leading_on(page, page.set_input_files, "#data", "later.csv")
    validate_quickly(page)
    run(page, "Check the model")
    expect(page.locator(".notice.error").first).to_contain_text("The model has drifted")
    go("Voices")
    page.get_by_text("Retire this model").click()
    page.get_by_label("Your reason").fill("It has drifted.")
    press(page, "Retire it")
    go("Home")
    expect(page.get_by_role("row", name="A-71")).to_contain_text("Its model drifted later")
    expect(page.get_by_role("button", name="Weigh a case")).to_have_count(0)

    go("Laboratory")
    other = page.context.browser.new_page()
    other.goto((folder / ".evidstat-running/address").read_text("utf-8"))
    other.get_by_role("link", name="Laboratory").click()
    press(other, "Deutsch")
    expect(other.get_by_label("Words, row 2")).to_have_value(re.compile("schwach"))
    leading_on(page, page.get_by_role("button", name="Save", exact=True).last.click)
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
