"""The short examples run, and so do the commands of the two guides."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from support import ROOT, quiet

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("bayes_update", "Composition([0.6154, 0.1538, 0.2308])"),
        ("r_style", "Coefficients of linear discriminants:"),
        ("party", "Held-out coverage"),
    ],
)
def test_examples(here, capsys, script, expected):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert expected in capsys.readouterr().out
    assert Path("iris.png").exists() == (script == "r_style")


@quiet
@pytest.mark.parametrize("page", ["forensic", "evaluation"])
def test_the_commands_of_the_guides(cli, page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.S)
    lines = [line for block in blocks for line in block.replace("\\\n", "").splitlines()]
    assert len(lines) > 3
    for program, *words in map(shlex.split, lines):
        if program == "printf":
            Path(words[2]).write_text(words[0].replace("\\n", "\n"))
        else:
            assert program == "evidstat"
            cli(*words, *(["--jobs", 1] if words[0] == "calibrate" else []))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
