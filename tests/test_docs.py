"""The short examples run, and so do the commands of the guides."""

import inspect
import json
import re
import runpy
from pathlib import Path

import pandas as pd
import pytest

import evidstat as es
from options_page import options_text
from printed import BLOCK, PAGES, excerpt, run_lines
from support import EXAMPLE, ROOT, quiet, saved

QUICKER = {
    "calibrate": ["--bootstrap=30", "--folds=3", "--jobs=1"],
    "compare": ["--bootstrap=30", "--folds=3"],
    "evaluate": ["--bootstrap=30"],
    "ordinal": ["--folds=2", "--jobs=1"],
}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("bayes_update", "Composition({'Danish': 0.6154, 'Norwegian': 0.1538, 'Swedish': 0.2308})"),
        ("compositions", "Shapley compositions of 1 row (exact)"),
        ("r_style", "Coefficients of linear discriminants:"),
        ("sediments", "Twice the depth perturbs the sediment by"),
        ("party", "Held-out coverage"),
    ],
)
def test_examples(here, capsys, script, expected):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert expected in capsys.readouterr().out
    assert Path("iris.png").exists() == (script == "r_style")


@quiet
@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_commands_of_the_guides(cli, capsys, page, request):
    """The command whose output a page prints runs as it is written, and the others with quicker options."""
    if page.name == "activity.md":  # it prints the LR of a kept mixture
        request.getfixturevalue("all_averages")
    blocks, script = list(BLOCK.finditer(page.read_text("utf-8"))), None
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        if block["commands"]:
            quicker = (
                {} if following and following["first"] and not following["script"] else QUICKER
            )
            printed = run_lines(
                block["commands"],
                lambda words, more=quicker: cli(*words, *more.get(words[0], [])).stdout,
            )
        else:
            if block["script"] not in (None, script):
                runpy.run_path(str(ROOT / "examples" / (script := block["script"])))
                printed = capsys.readouterr().out
            shown = block[0].partition("```text\n")[2].removesuffix("\n```")
            assert_same_figures(shown, excerpt(printed, block["first"], block["last"]))


def assert_same_figures(shown, printed):
    """To the last digit, but in the rows of a flow, which another processor rounds differently."""
    for ours, theirs in zip(*(sorted(text.splitlines()) for text in (shown, printed)), strict=True):
        if re.match(r"[ >] (cda|blend) ", ours):
            figures = [
                list(map(float, re.findall(r"\d\.\d+", line)[:4])) for line in (ours, theirs)
            ]
            assert figures[0] == pytest.approx(figures[1], abs=0.003)
        else:
            assert ours == theirs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_is_run_and_suits_every_shell(page):
    for language, block in re.findall(r"```(\S*)\n(.*?)```", page.read_text("utf-8"), re.S):
        for line in block.splitlines():
            assert (language == "sh") == bool(re.match(r"(evidstat|cd) ", line)), line
            if language == "sh":
                assert re.fullmatch(r"[\w .,=/-]*", re.sub(r'"[^"$`!\\]*"', "", line)), line
                assert line.count("%") < 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_page_of_options_is_current():
    assert (ROOT / "docs" / "options.md").read_text("utf-8") == options_text()


def test_the_api_page_has_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in es.__all__ if not re.search(rf":: (evidstat\.)?{name}\n", page)] == []


def test_the_readmes_python(here, capsys):
    (code,) = re.findall(r"```python\n(.*?)```", PAGES[0].read_text("utf-8"), re.S)
    runpy.run_path(saved(code, "readme.py"))
    assert "Coefficients of linear discriminants" in capsys.readouterr().out


def test_the_worked_example():
    trials = pd.read_csv(EXAMPLE)
    assert trials.label[trials.score.between(0.55, 0.7)].value_counts().tolist() == [200, 13]
    assert "from 1/48 to 770" in " ".join(
        str(es.calibrate(EXAMPLE, methods="lda", bootstrap=0).summary()).split()
    )


def released_callables():
    """Every public function and class, and each class's released methods."""
    for name in json.loads((ROOT / "tests" / "released.json").read_text("utf-8"))["signatures"]:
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
