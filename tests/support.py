"""Simulated data for the tests."""

import ast
import base64
import html
import re
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from evidstat import EvidstatWarning, InputError
from evidstat.core.option_markup import options_in, worded
from evidstat.io.reader import read_trials
from evidstat.workflows.options import InspectOptions

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "scores.csv"

quiet = pytest.mark.filterwarnings("ignore::evidstat.EvidstatWarning")


REGARDLESS = {
    "despite": dict.fromkeys(
        ["out-of-range", "out-of-scope", "condition-unseen", "map-turns"], "A test."
    )
}


def blobs(classes=3, columns=2, rows=100, seed=0, gap=1.5):
    """Normal classes with unit covariance, and their true log-likelihoods."""
    rng = np.random.default_rng(seed)
    means = gap * np.random.default_rng(99).normal(size=(classes, columns))
    y = np.tile(np.arange(classes), rows)
    x = means[y] + rng.normal(size=(len(y), columns))
    return x, y, x @ means.T - (means**2).sum(axis=1) / 2


def blob_frame(classes=3, columns=2, rows=100, seed=0, gap=1.5):
    x, y, _ = blobs(classes, columns, rows, seed, gap)
    frame = pd.DataFrame(x, columns=[f"f{k + 1}" for k in range(columns)])
    return frame.assign(kind=np.array(["ash", "birch", "cedar", "damson", "elm"])[y])


def llr_frame(targets=60, nontargets=140, seed=0, divergence=2.0):
    """Calibrated normal LLRs, rounded so that every file format holds them exactly."""
    rng = np.random.default_rng(seed)
    sign = rng.permutation(np.repeat([1, -1], [targets, nontargets]))
    llr = rng.normal(sign * divergence, np.sqrt(2 * divergence)).round(4)
    return pd.DataFrame({"score": llr, "label": np.where(sign > 0, "target", "nontarget")})


def grades(rows=600, seed=0):
    """Five ordered levels from a proportional-odds model, with their true probabilities."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    below = 1 / (1 + np.exp((x @ [1.5, -1.0, 0.5])[:, None] - [-3, -1, 1, 3]))
    y = (rng.random((rows, 1)) > below).sum(axis=1)
    return x, y, np.diff(below, axis=1, prepend=0, append=1)


def by_class(frame, column="score"):
    return [frame[column][frame.label == name].to_numpy() for name in ("target", "nontarget")]


def saved(content, name="s.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def read(data, **options):
    """The trials that a command would read with these options."""
    return read_trials(data, InspectOptions(**options).reading())


def speaker_trials(seed=0):
    """Calibrated LLRs of 400 trials between 30 numbered speakers, `a` and `b`."""
    frame, rng = llr_frame(120, 280, seed), np.random.default_rng(seed)
    ids, a = rng.choice(np.arange(1000, 9999), 30, replace=False), rng.integers(30, size=400)
    b = np.where(frame.label == "target", a, (a + rng.integers(1, 30, 400)) % 30)
    return frame.assign(a=ids[a], b=ids[b], room=rng.choice(["hall", "attic"], 400))


def codes_of(thing, level=None):
    return {notice.code for notice in thing.notices if level in (None, notice.level)}


def pictures(page):
    """The text of each figure of a page."""
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    return [
        "\n".join(ElementTree.fromstring(base64.b64decode(image)).itertext()) for image in images
    ]


def words(file):
    """All that a page shows, in its text and in its pictures."""
    page = Path(file).read_text("utf-8")
    body = html.unescape(re.sub(r"<[^>]*>", " ", page[page.index("<body") :]))
    drawn = [text.partition("matplotlib.org")[2] for text in pictures(page)]
    return " ".join([*body.split(), *drawn])


def replicates(sources=60, rows=4, features=3, seed=0, spread=3.0):
    """Normal sources with correlated noise. `rows` may give each source its own number."""
    rng = np.random.default_rng(seed)
    ids = np.repeat(np.arange(sources), rows)
    x = spread * rng.normal(size=(sources, features))[ids] + rng.normal(size=(len(ids), features))
    return x @ (np.eye(features) + 0.3), ids


def measurement_frame(sources=60, rows=4, features=3, seed=0):
    x, ids = replicates(sources, rows, features, seed)
    frame = pd.DataFrame(x.round(5), columns=list("KLMNOPQRSTUV")[:features])
    return pd.concat([pd.DataFrame({"item": [f"g{k}" for k in ids]}), frame], axis=1)


def amounts_frame(sources=60, rows=4, features=3, seed=0):
    """`measurement_frame` as concentrations of about 100, with noise of about 10%."""
    frame = measurement_frame(sources, rows, features, seed)
    return frame.assign(**(100 * np.exp(frame.drop(columns="item") / 12)).round(3))


def source_texts():
    """Each text in the library that could reach a message, with X for whatever is filled in."""
    files = [file for file in (ROOT / "evidstat").rglob("*.py") if file.name != "option_markup.py"]
    for file in (file for file in files if "content" not in file.parts):
        nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
        skipped = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}  # docstrings
        skipped |= {id(part) for n in nodes if isinstance(n, ast.JoinedStr) for part in n.values}
        for node in (node for node in nodes if id(node) not in skipped):
            if isinstance(node, ast.JoinedStr):
                yield "".join(
                    part.value if isinstance(part, ast.Constant) else "X" for part in node.values
                )
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def marked_texts():
    return [
        text
        for text in source_texts()
        if re.search("`(--[a-z]|evidstat )", text) and "`--X" not in text
    ]


def in_a_terminal(error):
    return worded(error.message)


@contextmanager
def refused(match):
    """As `pytest.raises` for an `InputError`, in the words of a terminal."""
    with pytest.raises(InputError) as raised:
        yield raised
    assert re.search(match, in_a_terminal(raised.value))


@contextmanager
def warned(match):
    """As `pytest.warns` for an `EvidstatWarning`, in the words of a terminal."""
    with pytest.warns(EvidstatWarning) as caught:
        yield caught
    assert any(re.search(match, warning.message.notice.text) for warning in caught)


def followed(message):
    """The keywords of the first cure that a message offers: the first options that stand together."""
    run = re.search(r'`--[a-z-]+ (?:"[^"]*"|[^`]*)`(?: `--[^`]*`)*', message)[0]
    keywords = {}
    for use in options_in(run):
        keywords.setdefault(use.keyword, []).append(use.value.strip('"'))
    single = {"scale", "target", "label", "pivot", "header", "count"}
    return {name: values[0] if name in single else values for name, values in keywords.items()}
