"""How long each page of the app takes, the first time and the second, in a folder of many cases.

Then how long a preview and a case take, from the click to the page of the result.

Usage: python benchmarks/app_pages.py
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from pathlib import Path

CASES = 1000
SAVED = Path(__file__).parents[1] / "tests" / "app" / "folders" / "v1"


def with_many_cases(folder):
    record = json.loads((folder / "cases/0001-A-17-v1/record.json").read_text("utf-8"))
    for number in range(2, CASES + 1):
        (case := folder / "cases" / f"{number:04}-C-{number}-v1").mkdir()
        (case / "record.json").write_text(
            json.dumps(record | {"title": f"C-{number}"}), encoding="utf-8"
        )
    return folder


def submitted(browser, address, **fields):
    with browser.open(address, urllib.parse.urlencode(fields).encode()) as page:
        page.read()
        return page.url.partition("?")[0]


def time_work(browser, home, secret):
    """The workers load the library while a person fills in the first form."""
    time.sleep(10)
    for number in range(3):
        began = time.perf_counter()
        submitted(browser, f"{home}drafts", secret=secret, task="scores", example="yes")
        print(f"A preview of 4,440 rows\t{1000 * (time.perf_counter() - began):.0f} ms")
        start = {"task": "case-scores", "model": "0001-Voices"}
        draft = submitted(browser, f"{home}drafts", secret=secret, **start)
        case = {"word-id": f"N-{number}", "table-0-way": "type", "table-0-cell": "1.5"}
        began = time.perf_counter()
        submitted(browser, draft, secret=secret, revision=1, action="run", **case)
        while not json.load(browser.open(f"{draft}/progress"))["finished"]:
            time.sleep(0.05)
        assert b"Stated" in browser.open(draft).read()
        print(f"A case's result\t{1000 * (time.perf_counter() - began):.0f} ms")


def main(scratch):
    folder = with_many_cases(shutil.copytree(SAVED, scratch / "laboratory"))
    command = [sys.executable, "-m", "evidstat_cli", "app", folder, "--no-browser"]
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        home = browser.open(server.stdout.readline())
        text = home.read().decode()
        time_work(browser, home.url, re.findall(r'name="secret" value="(.*?)"', text)[0])
        pages = re.findall(r'href="/((?:models|validations|checks|drafts|laboratory)[^"]*)"', text)
        for page in dict.fromkeys(["", "cases/0001-A-17-v1", *pages]):
            times = []
            for _ in range(2):
                began = time.perf_counter()
                browser.open(home.url + page).read()
                times.append(f"{1000 * (time.perf_counter() - began):.0f} ms")
            print(f"/{page}", *times, sep="\t")
        server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
