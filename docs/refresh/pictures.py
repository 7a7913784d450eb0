"""The manual's pictures, from the simulated examples."""

import contextlib
import io
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import sync_playwright

import evidstat as es
from printed import ROOT, python

FOLDER = ROOT / "docs" / "pictures"


def keep(name, png):
    Image.open(io.BytesIO(png)).convert("RGB").quantize(128, dither=Image.Dither.NONE).save(
        FOLDER / f"{name}.png", optimize=True
    )


def keep_figure(name, figure):
    figure.savefig(png := io.BytesIO(), dpi=125)
    keep(name, png.getvalue())


def plots():
    result = es.calibrate("scores.csv", methods="lda", save="voice.json")
    for name in ("tippett", "bands"):
        keep_figure(name, result.plot(name))
    keep_figure("side-by-side", es.calibrate("scores.csv").plot("side-by-side"))
    systems = {name: f"eval_{name}.txt" for name in "ab"}
    keep_figure("det", es.evaluate(systems=systems, key="eval_key.txt", negate="b").plot("det"))
    keep_figure("simplex", es.lda("label ~ voice + liveness", pd.read_csv("attacks.csv")).plot())

    figure = Figure((6, 2.8), layout="constrained")
    ax, trials = figure.subplots(), pd.read_csv("scores.csv")
    for label, name in {"target": "Same speaker", "nontarget": "Different speakers"}.items():
        scores = trials.score[trials.label == label]
        percentages = [100 / len(scores)] * len(scores)
        ax.hist(scores, 32, (-0.6, 1), weights=percentages, alpha=0.6, label=name)
    ax.axvline(0.62, color="black", label="The case")
    ax.set(xlabel="Score", ylabel="Comparisons (%)")
    ax.legend(loc="upper left", fontsize=8)
    keep_figure("scores", figure)
    for name in ("compositions", "sediments", "soils"):
        python(ROOT / "examples" / f"{name}.py")
        keep(name, Path(f"{name}.png").read_bytes())


def screens(page, address):
    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name).first.click()

    def shoot(name):
        page.wait_for_timeout(500)
        keep(name, page.screenshot())

    page.goto(address)
    page.add_style_tag(content=".place { visibility: hidden }")  # it names this computer's folder
    shoot("app-home")
    press("Measurements")
    shoot("app-columns")
    press("This is right")
    shoot("app-criteria")
    press("Validate")
    page.wait_for_selector(".paper", timeout=120_000)
    shoot("app-validation")
    press("Keep the model")
    press("Try a simulated case")
    shoot("app-case")
    press("Weigh the case")
    page.wait_for_selector(".paper", timeout=120_000)
    keep("fragments", page.frame_locator(".paper").locator("figure img").first.screenshot())

    propositions = {"hp": "the suspect is the speaker", "hd": "another person is the speaker"}
    es.apply("voice.json", "cases.csv", where="case=A-17", report="case", **propositions)
    page.set_viewport_size({"width": 960, "height": 540})
    page.goto(Path("case/case-A-17.html").absolute().as_uri())
    shoot("case-report")
    python("-m", "evidstat_cli", "example", "break-in/case.toml")
    es.weigh("break-in/case.toml", report="break-in.html")
    page.goto(Path("break-in.html").absolute().as_uri())
    shoot("activity-report")
    ranges = page.locator("figure", has_text="How the LR depends").locator("img")
    keep("activity-ranges", ranges.screenshot())


def write_pictures():
    FOLDER.mkdir(exist_ok=True)
    warnings.simplefilter("ignore", es.EvidstatWarning)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for kind in ("--case", "--systems"):
            python("-m", "evidstat_cli", "example", ".", kind, "--force")
        plots()
        command = [sys.executable, "-m", "evidstat_cli", "app", "laboratory", "--no-browser"]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app,
            sync_playwright() as tool,
        ):
            try:
                browser = tool.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1200, "height": 675}, bypass_csp=True)
                screens(page, app.stdout.readline())
            finally:
                app.terminate()
