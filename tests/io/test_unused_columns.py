"""The columns that were given no role speak by their values, whatever their names."""

import numpy as np
import pandas as pd
import pytest

from support import EXAMPLE, codes_of, llr_frame, quiet, read

pytestmark = quiet
DOUBTS = {"better-score-unused", "maybe-source", "maybe-failures", "maybe-counts"}


def doubts(frame, **options):
    return {n.code: n.text for n in read(frame, **options).notices if n.code in DOUBTS}


def weak(seed=0, rows=300):
    """A poor score, with the good one that the tests put beside it in some form."""
    frame = llr_frame(rows, rows, seed, divergence=4.0)
    noise = np.random.default_rng(seed).normal(size=len(frame))
    return frame.assign(score=frame.score / 20 + noise), frame.score


def people(seed, spread, count=12):
    """Thirty features. Each person has one class, and an offset that has nothing to do with it."""
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(count), 20)
    x = spread * rng.normal(size=(count, 30))[person] + rng.normal(size=(len(person), 30))
    x[:, 0] += 2 * (person % 2)
    return pd.DataFrame(x).add_prefix("f").assign(label=person % 2, zq=[f"P{k}" for k in person])


@pytest.mark.parametrize(
    "form",
    [
        lambda good: good,
        lambda good: (good - 4) ** 2,
        lambda good: (good * 3).round().astype(int),
        lambda good: pd.cut(
            good + good.index % 7 - 3, [-99, -2, 2, 99], labels=["far", "unsure", "near"]
        ),
    ],
)
def test_a_better_column_is_named_until_it_is_settled(form):
    frame, good = weak()
    frame = frame.assign(zq=form(good))
    assert "--score zq" in doubts(frame)["better-score-unused"]
    assert doubts(frame, ignore="zq") == doubts(frame, score="score") == {}


def test_a_column_made_from_the_truth_is_no_score():
    frame, rng = llr_frame(300, 300), np.random.default_rng(0)
    attack = np.where(frame.label == "target", "-", rng.choice(list("ABCDEFGH"), 600))
    outcome = frame.label.str[0] + np.where(frame.score > 0, "P", "N")
    assert doubts(frame.assign(zq=attack, qz=outcome.mask(frame.score.abs() < 0.5, "unsure"))) == {}
    assert (
        "outright" in doubts(frame.assign(zq=attack, score=rng.random(600)))["better-score-unused"]
    )


def test_the_order_of_a_sorted_file_is_no_score():
    frame = llr_frame(300, 300, divergence=0.5).sort_values("label")
    assert doubts(frame.assign(zq=range(600), batch=np.repeat(range(20), 30))) == {}


def test_columns_of_noise_are_quiet():
    for seed in range(30):
        rng, rows = np.random.default_rng(seed), [15, 40, 300][seed % 3]
        noise = {f"z{k}": rng.choice([f"g{j}" for j in range(k)], 2 * rows) for k in (2, 6, 10, 25)}
        assert doubts(weak(seed, rows)[0].assign(**noise, zq=rng.normal(size=2 * rows))) == {}


def test_groups_that_leak_are_named_and_others_are_not():
    assert (
        sum(
            "--source zq" in doubts(people(seed, 1.5)).get("maybe-source", "") for seed in range(10)
        )
        > 8
    )
    assert not any(doubts(people(seed, 0)) for seed in range(10))
    for settled in {"source": "zq"}, {"ignore": "zq"}, {"source": False}:
        assert doubts(people(0, 1.5), **settled) == {}


def test_groups_of_the_known_sources_are_heard():
    frame = people(0, 1.5)
    assert "--source zq" in doubts(frame.assign(item=frame.index // 2))["maybe-source"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sasv-dev.csv", {}),
        ("asvspoof19-air.txt.gz", {}),
        ("sre08-tno.csv.gz", {}),
        ("shoeprints.csv.gz", {}),
        ("vowels-pb52.csv", {"label": "vowel"}),
        ("wine-red.csv", {"label": "quality"}),
    ],
)
def test_clean_files_are_quiet(data, name, options):
    assert doubts(data / name, **options) == {}


def test_the_example_is_quiet():
    assert not codes_of(read(EXAMPLE), "warning")
