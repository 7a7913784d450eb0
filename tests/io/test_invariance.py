"""Row order, column order and file format change no role and no point estimate."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evidstat as es
from support import quiet, saved, speaker_trials

pytestmark = quiet


def workbook(frame):
    frame.to_excel("s.xlsx", index=False)
    return "s.xlsx"


FORMATS = {
    "frame": lambda frame: frame,
    "polars": pl.from_pandas,
    "CSV": lambda frame: saved(frame.to_csv(index=False)),
    "European": lambda f: saved(f.to_csv(index=False, sep=";", decimal=",").encode("utf-16")),
    "gzipped blanks": lambda f: saved(gzip.compress(f.to_csv(index=False, sep=" ").encode())),
    "JSON Lines": lambda frame: saved(frame.to_json(orient="records", lines=True)),
    "Parquet": lambda frame: saved(frame.to_parquet(index=False)),
    "xlsx": workbook,
}


@st.composite
def tables(draw):
    """Simulated trials under names that are more or less telling, with columns that could mislead."""
    trials = speaker_trials(draw(st.integers(0, 99)))
    same, row = trials.label == "target", np.arange(len(trials))
    words = draw(st.sampled_from([(1, 0), (True, False), ("SS", "DS"), ("bonafide", "spoof")]))
    sides = draw(st.sampled_from([("speaker_a", "speaker_b"), ("model", "test"), ("l", "r")]))
    spell = draw(st.sampled_from([int, "s{}".format]))
    extras = {
        "n": row,
        "again": row % 200,
        "utterance": [f"u{k}" for k in row],
        "room": trials.room,
        "out": 1 * (trials.score > 0.5),
        "source": np.where(same, "real", [f"fake{k % 3}" for k in row]),
        "cm_score": "-",
    }
    columns = {
        draw(st.sampled_from(["score", "llr", "value"])): trials.score,
        draw(st.sampled_from(["label", "gt"])): np.where(same, *words),
        sides[0]: trials.a.map(spell),
        sides[1]: trials.b.map(spell),
    }
    chosen = draw(st.sets(st.sampled_from(sorted(extras))))
    return pd.DataFrame(columns | {name: extras[name] for name in sorted(chosen)})


@given(tables(), st.sampled_from(sorted(FORMATS)), st.data())
def test_any_order_and_any_format(here, frame, form, data):
    score, label, *sides = frame.columns[:4]
    by = data.draw(st.none() | st.sampled_from(list(frame.columns)))
    moved = frame.sample(frac=1, random_state=0) if by is None else frame.sort_values(by)
    moved = moved[data.draw(st.permutations(list(frame.columns)))].reset_index(drop=True)
    found = es.evaluate(FORMATS[form](moved), bootstrap=0).to_dict()

    roles = found["input"]
    if (label, sides[0], roles["label"]) == ("gt", "speaker_a", None):
        assert label in roles["ignored"]  # it only repeats whether the two speakers are one
        roles["label"] = label
    assert (roles["label"], roles["scores"], set(roles["sources"])) == (label, [score], set(sides))
    assert roles["source_count"] == len({*frame[sides[0]], *frame[sides[1]]})
    same = frame[sides[0]] == frame[sides[1]]
    expected = es.metrics.evaluate(frame[score][same], frame[score][~same])
    for measure in ("cllr", "cllr_min", "eer"):
        assert found[measure] == pytest.approx(getattr(expected, measure), rel=1e-12)
