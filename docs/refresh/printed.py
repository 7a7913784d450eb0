"""The commands of a page, and the blocks that show what they print.

Such a block follows ``<!-- output: FIRST … LAST -->``. It runs from the line that starts with FIRST to the
next that starts with LAST, in what the command above it prints. ``output of NAME.py`` takes an example's.
"""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"```sh\n(?P<commands>.*?)```"
    r"|(?P<comment><!-- output(?: of (?P<script>\S+))?: (?P<first>[^\n]*?) … (?P<last>[^\n]*?) -->)"
    r"\n```text\n.*?```",
    re.S,
)


def run_lines(lines, evidstat):
    """Follow some lines as a shell would, and return what the last prints. The app is not started."""
    printed = ""
    for program, *words in map(shlex.split, lines.splitlines()):
        if program == "cd":
            os.chdir(*words)
        elif words[0] != "app":
            printed = evidstat(words)
    return printed


def excerpt(printed, first, last):
    lines = printed.splitlines()
    start = next(k for k, line in enumerate(lines) if line.startswith(first))
    end = next(k for k, line in enumerate(lines) if k >= start and line.startswith(last))
    return "\n".join(lines[start : end + 1])


def python(*words):
    return subprocess.run(
        [sys.executable, *words], capture_output=True, text=True, check=True
    ).stdout


def with_outputs(text):
    printed = ""

    def renewed(found):
        nonlocal printed
        if found["commands"]:
            printed = run_lines(
                found["commands"], lambda words: python("-m", "evidstat_cli", *words)
            )
            return found[0]
        whole = python(ROOT / "examples" / found["script"]) if found["script"] else printed
        return f"{found['comment']}\n```text\n{excerpt(whole, found['first'], found['last'])}\n```"

    return BLOCK.sub(renewed, text)


def write_outputs():
    for page in PAGES:
        if "<!-- output" in (text := page.read_text(encoding="utf-8")):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                page.write_text(with_outputs(text), encoding="utf-8")
