import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.validation.ordinal import OrdinalAssessment
from support import grades, quiet

pytestmark = quiet
WORDS = ["poor", "fair", "good", "fine", "best"]


def test_measures_by_hand():
    p = np.array([[0.6, 0.1, 0.3], [0.2, 0.2, 0.6]])
    found = OrdinalAssessment.of(
        np.log(p), np.array([[1, 0, 1], [0, 1, 1]], bool), np.array([2, 0]), "abc"
    )
    assert found.cross_entropy == pytest.approx(-np.log(0.3 * 0.2) / 2)
    assert found.rps == pytest.approx((0.36 + 0.49 + 0.64 + 0.36) / 4)
    assert (found.accuracy, found.mae, found.coverage, found.mean_set_size, found.gapped_share) == (
        0,
        2,
        0.5,
        2,
        0.5,
    )


def test_from_named_levels_to_a_saved_model(cli):
    x, y, _ = grades(400)
    frame = pd.DataFrame(x, columns=list("abc")).assign(grade=np.array(WORDS)[y])
    frame.to_csv("g.csv", index=False)
    assert "--order" in cli("ordinal", "g.csv", status=2).stderr
    assert (
        "lacks 'best'" in cli("ordinal", "g.csv", "--order", ",".join(WORDS[:4]), status=2).stderr
    )
    options = (
        "--order",
        ",".join(WORDS),
        "--alpha",
        0.2,
        "--folds",
        2,
        "--jobs",
        1,
        "--methods",
        "copoc,polr",
    )
    assert (
        "poor < fair < good < fine < best"
        in cli("ordinal", "g.csv", *options, "--save", "m.json").stdout
    )
    rows = pd.read_csv("reports/g/evidence.csv")
    low, high = (rows[f"copoc_set_{end}"].map(WORDS.index) for end in ("low", "high"))
    assert ((low <= y) & (y <= high)).mean() == pytest.approx(0.8, abs=0.12)
    out = es.apply("m.json", frame)
    inside = ~out.out_of_range
    assert (
        out[["set_low", "set_high"]][inside] == es.load("m.json").predict_set(frame[inside], 0.2)
    ).all(axis=None)


@pytest.mark.parametrize("file", ["wine-red.csv", "wine-white.csv"])
def test_wine(data, figures, file):
    options = ("--label=quality", "--folds=3", "--jobs=1", "--methods=copoc,polr")
    found = figures("ordinal", data / file, *options)["methods"]
    assert found["copoc"]["gapped_share"] == 0
    assert 0.88 <= found["copoc"]["coverage"] <= 0.93
    assert found["copoc"]["cross_entropy"] <= 1.02 * found["polr"]["cross_entropy"]


def test_levels_from_a_cut_or_from_halves():
    x, y, _ = grades(300)
    frame = pd.DataFrame(x, columns=list("abc"))
    assert es.ordinal(frame.assign(band=pd.cut(y, [-1, 1, 2, 10])), methods="polr").levels == [
        "(-1, 1]",
        "(1, 2]",
        "(2, 10]",
    ]
    assert es.COPOC(max_steps=1, random_state=0).fit(frame, y / 2).classes_.tolist() == [
        0,
        0.5,
        1,
        1.5,
        2,
    ]
