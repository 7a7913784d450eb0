"""``evaluate --model`` with a model from ``compare``."""

import numpy as np
import pytest

import evidstat as es
from support import amounts_frame, codes_of, quiet

pytestmark = quiet
FEATURES, NEW = list("KLMN"), amounts_frame(40, 4, 4, seed=1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("measured") / "model.json"
    options = {"transform": "log10", "methods": "normal", "folds": 3, "bootstrap": 50}
    es.compare(amounts_frame(80, 4, 4), save=path, **options)
    return path


def test_its_figures_are_those_of_apply_on_the_same_pairs(model):
    result = es.evaluate(NEW, model=model, bootstrap=50)
    assert not result.drifted
    halves = NEW.groupby("item").head(2), NEW.groupby("item").tail(2)
    cases = es.apply(model, control=halves[0], recovered=halves[1], item="item", one_source=True)
    cases = cases[cases.control != "any"]
    llrs, is_same = np.log(10) * cases.log10_lr, cases.control == cases.recovered
    expected = es.metrics.cllr(llrs[is_same], llrs[~is_same])
    assert result.to_dict()["issued"]["cllr"] == pytest.approx(expected)
    two_files = es.evaluate(halves[0], recovered=halves[1], model=model, bootstrap=0)
    assert two_files.to_dict()["issued"]["cllr"] == pytest.approx(expected)


def test_a_noisier_instrument_is_a_drift_that_withholds_later_cases(model, here):
    noisy = NEW.assign(**NEW[FEATURES] * np.random.default_rng(0).lognormal(0, 0.25, (160, 4)))
    assert es.evaluate(noisy, model=model, bootstrap=50, out="check").drifted
    case = es.apply(model, control=NEW[:2], recovered=NEW[2:4], checked="check/results.json")
    assert case.withheld[0] == "model-drifted"


def test_other_units_are_a_drift(model):
    assert es.evaluate(NEW.assign(**NEW[FEATURES] * 1000), model=model, bootstrap=50).drifted


def test_what_would_flatter_the_check_is_said(model):
    assert "trials-not-new" not in codes_of(es.evaluate(NEW, model=model, bootstrap=0))
    assert "trials-not-new" in codes_of(
        es.evaluate(amounts_frame(80, 4, 4), model=model, bootstrap=0)
    )
    more = amounts_frame(20, 10, 4, seed=2)
    assert "unusual-replicates" in codes_of(es.evaluate(more, model=model, bootstrap=0))
    with pytest.raises(es.InputError, match="same"):
        es.evaluate(NEW, recovered=NEW, model=model)
