"""The short examples run, and so do the commands of the guides."""

import inspect
import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

import evidstat as es
from support import ROOT, quiet

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICKER = {
    "calibrate": ["--bootstrap=30", "--folds=3", "--jobs=1"],
    "compare": ["--bootstrap=30", "--folds=3"],
    "evaluate": ["--bootstrap=30"],
}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("bayes_update", "Composition({'Danish': 0.6154, 'Norwegian': 0.1538, 'Swedish': 0.2308})"),
        ("compositions", "Shapley compositions of 1 row (exact)"),
        ("r_style", "Coefficients of linear discriminants:"),
        ("sediments", "Change of each balance for twice the depth: [-1."),
        ("party", "Held-out coverage"),
    ],
)
def test_examples(here, capsys, script, expected):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert expected in capsys.readouterr().out
    assert Path("iris.png").exists() == (script == "r_style")


@quiet
@pytest.mark.parametrize(
    "page", ["forensic", "measurements", "whole-case", "conclusions", "evaluation"]
)
def test_the_commands_of_the_guides(cli, page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.S)
    lines = [line for block in blocks for line in block.replace("\\\n", "").splitlines()]
    assert len(lines) > 3
    for program, *words in map(shlex.split, lines):
        if program == "printf":
            Path(words[2]).write_text(words[0].replace("\\n", "\n"))
        else:
            assert program == "evidstat"
            cli(*words, *QUICKER.get(words[0], []))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def released_callables():
    """Every public function and class, and each class's released methods."""
    for name in json.loads((ROOT / "tests" / "released.json").read_text())["signatures"]:
        *path, last = name.split(".")
        owners = (es, es.idempotence, es.metrics, es.nn)
        if path and path[0] != "evidstat":
            owner = next(getattr(own, path[0]) for own in owners if hasattr(own, path[0]))
            yield name, getattr(owner, last)
    for module in (es, es.aitchison, es.idempotence, es.metrics, es.nn):
        things = ((name, getattr(module, name)) for name in module.__all__)
        yield from ((name, thing) for name, thing in things if callable(thing))


def test_every_parameter_is_documented_in_numpydoc_form():
    missing = {}
    for name, thing in released_callables():
        if not (inspect.isclass(thing) and issubclass(thing, Exception)):
            section = (inspect.getdoc(thing) or "").partition("Parameters\n----------\n")[2]
            entries = re.findall(r"^(\S.*?)(?: : .+)?\n    \S", section.split("\n\n")[0], re.M)
            documented = {"self", *re.findall(r"\w+", " ".join(entries))}
            missing[name] = set(inspect.signature(thing).parameters) - documented
    assert len(missing) > 100
    assert {name: names for name, names in missing.items() if names} == {}
