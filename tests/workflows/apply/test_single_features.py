"""An exclusion that rests on one feature, and the features of an item in other units."""

import numpy as np
import pytest

import evidstat as es
from support import amounts_frame, quiet

pytestmark = quiet
FEATURES = list("KLMNOPQR")
PANES = [rows[FEATURES] for _, rows in amounts_frame(30, 6, 8, seed=1).groupby("item")]


def saved_model(path, features=FEATURES, logs=False, **options):
    frame = amounts_frame(80, 6, 8)[["item", *features]]
    frame[features] = np.log10(frame[features]) if logs else frame[features]
    es.compare(frame, methods="normal", folds=3, bootstrap=0, save=path / "m.json", **options)
    return es.load(path / "m.json")


def weighed(model, control, recovered, **options):
    return es.apply(
        model, control={"window": control}, recovered={"coat": recovered}, **options
    ).iloc[0]


@pytest.mark.parametrize("transform", ["log10", "ilr"])
def test_a_rare_exclusion_by_one_feature_is_withheld_and_named(tmp_path, transform):
    model = saved_model(tmp_path, transform=transform)
    control, recovered = PANES[0][:3], PANES[0][3:]
    oxide = recovered.assign(L=1.668 * recovered.L)
    found = weighed(model, control, oxide)
    assert found.withheld == "one-feature"
    ratios = np.exp(np.log(oxide).mean() - np.log(control).mean())
    ratio = ratios.L / (np.exp(np.log(ratios.drop("L")).mean()) if transform == "ilr" else 1)
    assert "every feature but L" in found.statement
    assert f"a ratio of {ratio:.3g}" in found.statement
    assert weighed(model, control, oxide, despite={"one-feature": "It was checked."}).log10_lr < -1
    others = [weighed(model, control, pane[3:]).statement for pane in PANES[1:]]
    assert sum("every feature but" in text for text in others) <= 1


def test_where_sources_often_differ_so_only_a_power_of_ten_withholds(tmp_path):
    model = saved_model(tmp_path, ["K", "L", "M"], logs=True, transform="none")
    assert model.frozen_.comparer.single_features.share > 0.01
    pane = max((np.log10(pane[["K", "L", "M"]]) for pane in PANES), key=lambda pane: pane.K.mean())
    control, recovered = pane[:3], pane[3:]
    found = weighed(model, control, recovered.assign(K=recovered.K - 0.3))
    assert (found.withheld, found.log10_lr < -1) == ("", True)
    assert "rests on that feature alone" in found.statement
    found = weighed(model, control, recovered.assign(K=recovered.K - 1))
    assert "one-feature" in found.withheld
    assert f"a difference of {recovered.K.mean() - 1 - control.K.mean():.3g}" in found.statement


@pytest.mark.parametrize("transform", ["log10", "none", "ilr"])
def test_an_item_in_other_units_names_its_odd_features(tmp_path, transform):
    model, pane = saved_model(tmp_path, transform=transform), PANES[0]
    found = weighed(model, pane[:3], pane[3:].assign(L=1e4 * pane.L, P=1e4 * pane.P))
    assert "recovered-unlike" in found.withheld
    assert "In coat, what is unlike the validation's values is: L, P." in found.statement
