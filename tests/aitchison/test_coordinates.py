"""Coordinates that come with names, and compositions and evidence as tables."""

import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose

import evidstat as es
from evidstat import aitchison

CLASSES = ["a", "b", "c"]
EVIDENCE = es.Evidence.from_log_likelihoods(np.random.default_rng(0).normal(size=(5, 3)), CLASSES)
SOIL = pd.DataFrame(
    np.random.default_rng(1).uniform(1, 9, (6, 3)), list("uvwxyz"), ["sand", "silt", "clay"]
)
PARTITIONS = [None, "pivot", ("c", ("a", "b")), (("c", "b"), "a")]


@pytest.mark.parametrize("basis", PARTITIONS)
@pytest.mark.parametrize("classes", [CLASSES, ["c", "a", "b"]])
def test_names_give_the_basis_in_any_order(basis, classes):
    frame = EVIDENCE.in_basis(basis).to_frame()
    for given, rows in (
        (frame, slice(None)),
        (frame.iloc[:, ::-1], slice(None)),
        (frame.iloc[2], 2),
    ):
        back = es.Evidence(given, classes)
        assert_allclose(back.subset(CLASSES).log_ratios, EVIDENCE[rows].log_ratios)


def test_names_that_contradict_the_basis_are_refused():
    frame = EVIDENCE.in_basis(("c", ("a", "b"))).to_frame()
    assert_allclose(es.Evidence(frame, CLASSES, (("b", "a"), "c")).log_ratios, EVIDENCE.log_ratios)
    turned = np.array([[0.8, 0.6], [-0.6, 0.8]]) @ EVIDENCE.basis
    for call in (
        lambda: es.Evidence(frame, CLASSES, "pivot"),
        lambda: es.Evidence(frame),
        lambda: es.Evidence(frame, ["a", "b", "z"]),
        lambda: es.Evidence(EVIDENCE.in_basis(turned).to_frame(), CLASSES),
        lambda: aitchison.ilr_inv(frame),
    ):
        with pytest.raises(es.InputError, match="Give the basis"):
            call()
    assert_allclose(es.Evidence(EVIDENCE.to_frame()).log_ratios, EVIDENCE.log_ratios)
    again = es.Evidence(EVIDENCE.in_basis(turned).to_frame(), CLASSES, turned)
    assert_allclose(again.log_ratios, EVIDENCE.log_ratios)


def test_a_series_keeps_its_names_and_a_posterior_can():
    evidence = es.Evidence.from_log_likelihoods(pd.Series({"y": np.log(3), "x": 0.0}))
    assert evidence.posterior([1, 1], as_frame=True).iloc[0].to_dict() == pytest.approx(
        {"y": 0.75, "x": 0.25}
    )


def test_sum_combines():
    assert_allclose(sum([EVIDENCE, EVIDENCE]).log_ratios, 2 * EVIDENCE.log_ratios)
    assert_allclose(sum(EVIDENCE).log_ratios, EVIDENCE.log_ratios.sum(axis=0))
    assert sum(es.Composition(SOIL)) == es.Composition(SOIL.prod())


@pytest.mark.parametrize("basis", [None, "pivot", "principal", ("clay", ("sand", "silt"))])
def test_a_composition_comes_back_from_its_balances(basis):
    soil = es.Composition(SOIL)
    back = es.Composition.from_balances(soil.balances(basis))
    assert back == soil and list(back.index) == list(SOIL.index)
    if basis != "principal":
        assert_allclose(
            es.Composition.from_balances(soil.ilr(basis), basis, soil.names).parts, soil.parts
        )


def test_rows_and_parts():
    soil, mask = es.Composition(SOIL), SOIL.sand > 5
    assert (len(soil), len(soil[0]), len(soil[1:3])) == (6, 3, 2)
    assert soil[mask[::-1]] == soil[mask.to_numpy()] == es.Composition(SOIL[mask])
    assert soil[["clay", "sand"]] == es.Composition(SOIL[["clay", "sand"]])
    pd.testing.assert_series_equal(soil["silt"], (SOIL.silt / SOIL.sum(axis=1)).rename("silt"))
    assert soil[0]["silt"] == pytest.approx(soil["silt"]["u"])
    for key in ("peat", 6, [True, False], (0, 1)):
        with pytest.raises(es.InputError):
            soil[key]


def test_both_are_tables_in_a_notebook():
    assert "<th>&lt;b&gt;</th>" in es.Composition({"<b>": 1, "c": 2})._repr_html_()
    assert "<th>a, b vs c</th>" in EVIDENCE._repr_html_()


def test_a_ternary_plot_with_a_line_a_colour_and_centring():
    soil = es.Composition(SOIL)
    line = es.Composition(pd.concat([soil.center().to_frame()] * 2).iloc[:, ::-1])
    ax = soil.plot(line=line, color=SOIL.sand[::-1], center=True).axes[0]
    assert_allclose(ax.lines[-1].get_xydata()[0], [0.5, np.sqrt(3) / 6])
    assert_allclose(ax.collections[0].get_array(), SOIL.sand)


def test_no_name_of_a_biplot_hides_another():
    rng = np.random.default_rng(0)
    logs = np.repeat(rng.normal(size=(50, 3)), 5, axis=1) + 0.05 * rng.normal(size=(50, 15))
    figure = es.Composition(pd.DataFrame(np.exp(logs)).add_prefix("element")).plot()
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in figure.axes[0].texts]
    assert len(boxes) == 15
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
