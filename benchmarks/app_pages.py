"""How long each page of the app takes, the first time and the second, in a folder of many cases.

Usage: python benchmarks/app_pages.py
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

CASES = 1000
SAVED = Path(__file__).parents[1] / "tests" / "app" / "folders" / "v1"


def with_many_cases(folder):
    record = json.loads((folder / "cases/0001-A-17-v1/record.json").read_text())
    for number in range(2, CASES + 1):
        (case := folder / "cases" / f"{number:04}-C-{number}-v1").mkdir()
        (case / "record.json").write_text(json.dumps(record | {"title": f"C-{number}"}))
    return folder


def main(scratch):
    folder = with_many_cases(shutil.copytree(SAVED, scratch / "laboratory"))
    command = [sys.executable, "-m", "evidstat_cli", "app", folder, "--no-browser"]
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        home = browser.open(server.stdout.readline())
        pages = re.findall(
            r'href="/((?:models|validations|checks|drafts|laboratory)[^"]*)"', home.read().decode()
        )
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
