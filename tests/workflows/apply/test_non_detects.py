import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import amounts_frame, codes_of, quiet, refused, saved, words

pytestmark = quiet
FRAME, NEW = amounts_frame(), amounts_frame(20, seed=1)
CONTROL, RECOVERED = NEW[:2].assign(M=[60.0, 64.0]), NEW[2:4]
QUICK = {"methods": "normal", "folds": 3, "bootstrap": 0}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("non-detects") / "model.json"
    es.compare(FRAME, transform="log10", save=path, **QUICK)
    return path


def raw(model, recovered, **options):
    return es.apply(model, control=CONTROL, recovered=recovered, **options).raw_log10_lr[0]


@pytest.mark.parametrize("cell", ["<90", "< 90", "≤90.0", "<=9e1"])
def test_a_cell_gives_its_own_limit(model, cell):
    expected = raw(model, RECOVERED.assign(M=0.65 * 90))
    assert_allclose(raw(model, RECOVERED.assign(M=cell), detection_limit={"M": 5}), expected)
    assert_allclose(raw(model, RECOVERED.assign(M=[cell, "n.d."])), expected)


@pytest.mark.parametrize(
    "cell", ["<LOD", "< loq", "n.d.", "ND", "BDL", "not detected", 0, np.nan, ""]
)
def test_other_non_detects_need_a_limit(model, cell):
    recovered = RECOVERED.assign(M=[cell, 61])
    expected = raw(model, RECOVERED.assign(M=[0.65 * 90, 61]))
    assert_allclose(raw(model, recovered, detection_limit={"m": 90}), expected)
    with refused(r'column .M.*--detection-limit "M=LIMIT"'):
        raw(model, recovered)


def test_limits_differ_by_cell_and_take_a_decimal_comma(here, model):
    file = saved("K;L;M\n90;100;< 70,5\n95;105;<80\n")
    same = pd.DataFrame({"K": [90, 95], "L": [100, 105], "M": [0.65 * 70.5, 0.65 * 80]})
    assert_allclose(raw(model, file), raw(model, same))


@pytest.mark.parametrize("transform", [None, "log10", "ilr"])
def test_the_model_keeps_its_limits(here, transform):
    is_low = FRAME.M < 70
    options = {"transform": transform, **QUICK}
    es.compare(FRAME.assign(M=FRAME.M.mask(is_low, 0.65 * 70)), save="plain.json", **options)
    es.compare(
        FRAME.assign(M=FRAME.M.astype(str).mask(is_low, "<70")), save="cells.json", **options
    )
    blanks = FRAME.assign(M=FRAME.M.mask(is_low))
    es.compare(blanks, detection_limit={"M": 70}, save="stated.json", **options)
    expected = raw("plain.json", RECOVERED.assign(M=0.65 * 70))
    for file, cell in (("cells", 0), ("cells", "<LOD"), ("stated", "n.d."), ("stated", np.nan)):
        assert_allclose(raw(f"{file}.json", RECOVERED.assign(M=cell)), expected)
    with pytest.raises(es.InputError, match="empty"):
        raw("cells.json", RECOVERED.assign(M=np.nan))
    kept = json.loads(Path("cells.json").read_text("utf-8"))["measurements"]
    assert kept["non_detects"]["limits"] == {"M": 70}
    if transform == "log10":
        assert kept["detection_limits"][2] == FRAME.M[~is_low].min()


def test_a_zero_with_no_limit_is_taken_as_in_a_validation_that_had_zeros(here):
    frame = FRAME.assign(M=FRAME.M.mask(FRAME.M < 70, 0))
    es.compare(frame, transform="log10", save="m.json", **QUICK)
    least = frame.M[frame.M > 0].min()
    assert_allclose(
        raw("m.json", RECOVERED.assign(M=0)), raw("m.json", RECOVERED.assign(M=0.65 * least))
    )


def test_a_feature_that_is_mostly_non_detects_is_named():
    frame = FRAME.assign(M=FRAME.M.astype(str).mask(FRAME.M < 130, "<LOD"))
    result = es.compare(frame, detection_limit={"M": 130}, **QUICK)
    assert any("Most values of 'M' are non-detects" in text for text in result.warnings)


def test_the_report_shows_a_non_detect_as_one(cli, model):
    CONTROL.to_csv("a.csv", index=False)
    RECOVERED.assign(M=0).to_csv("b.csv", index=False)
    case = "apply", model, "--control=a.csv", "--recovered=b.csv"
    cli(*case, "--detection-limit", "M=90", "--report=out")
    page = words("out/case-a-b.html")
    assert page.count("<90") == len(RECOVERED)
    assert "58.5" in page.partition("As the model takes it")[2]
    for limit, said in (("Q=1", "the features are"), ("M=-1", "above zero"), ("M", "COL=VALUE")):
        assert said in cli(*case, "--detection-limit", limit, status=2).stderr


def test_counts_take_the_root_of_their_shares(here):
    rng = np.random.default_rng(0)
    shares = np.repeat(rng.dirichlet(np.full(5, 3), 40), 4, axis=0)
    counts = pd.DataFrame(rng.poisson(60 * shares), columns=list("ABCDE"))
    raised, item = counts + 3 / 8, np.repeat(np.arange(40), 4)
    roots = np.sqrt(raised.div(raised.sum(axis=1), axis=0))
    assert "maybe-counts" in codes_of(es.compare(counts.assign(item=item), **QUICK))
    result = es.compare(counts.assign(item=item), transform="root", save="m.json", **QUICK)
    assert codes_of(result).isdisjoint({"maybe-counts", "zeros-replaced"})
    found = es.apply("m.json", control=counts[:2], recovered=counts[2:4], report="out")
    expected = es.TwoLevel("normal").fit(roots, item).llr(roots[:2], roots[2:4])
    assert_allclose(found.raw_log10_lr, expected / np.log(10))
    with pytest.raises(es.InputError, match="is no count"):
        es.apply("m.json", control=counts[:2], recovered=roots[2:4])
