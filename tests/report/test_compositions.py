import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import evidstat as es
from evidstat.report.plots.canvas import render
from evidstat.report.plots.points import CORNERS

NAMES = ["$a_$", "_b", "<c>", "d", "e"]
TABLE = pd.DataFrame(np.exp(np.random.default_rng(0).normal(size=(40, 5))), columns=NAMES)


def test_the_summary_has_the_centre_and_the_variation():
    rows = pd.DataFrame([[1, 2, 7], [2, 3, 5], [4, 4, 2], [1, 6, 3]], columns=["a", "b", "<c>"])
    summary = es.Composition(rows).summary()
    lines = [line.split() for line in str(summary).splitlines()]
    assert ["a", "0.1000", "0.1000", "0.1500", "0.1879", "0.2500", "0.4000"] in lines
    assert ["a", "0.000", "0.589", "1.215"] in lines
    assert lines[-1] == ["Total", "variance:", "0.9074"]
    assert "&lt;c&gt;" in summary.html()
    assert "0.7500" in str(es.Composition([3, 1]).summary())


@pytest.mark.parametrize("parts", [2, 3, 5])
@pytest.mark.parametrize("rows", [1, 2, 40])
def test_every_shape_is_drawn_on_the_given_axes_with_its_names_as_text(parts, rows):
    table, figure = TABLE.iloc[:rows, :parts], Figure()
    left, right = figure.subplots(1, 2)
    assert es.Composition(table).plot(ax=left) is figure
    evidence = es.Evidence.from_log_likelihoods(np.log(table))
    assert evidence.plot(np.arange(parts) + 1, ["g"] * rows, ax=right) is figure
    assert render(figure, "svg").decode().count("$a_$") == 2
    assert {text.get_text() for text in right.get_legend().get_texts()} == {"g", "Prior"}


def test_the_path_leads_from_the_named_prior_to_the_posterior():
    evidence, prior = es.Evidence.from_log_likelihoods([2, 0, 1], "abc"), {"c": 7, "a": 1, "b": 2}
    path = evidence.plot(prior).axes[0].lines[-1].get_xydata()
    assert_allclose(path[[0, -1]], np.array([[0.1, 0.2, 0.7], evidence.posterior(prior)]) @ CORNERS)


def test_groups_follow_their_index():
    table, groups = TABLE.iloc[:, :3], pd.Series(np.where(TABLE.d > 1, "high", "low"))
    high, _ = es.Composition(table).plot(groups=groups[::-1]).axes[0].collections
    assert_allclose(high.get_offsets(), es.aitchison.closure(table[TABLE.d > 1]) @ CORNERS)


def test_the_biplots_links_are_in_proportion_to_the_deviations_of_the_log_ratios():
    flat = np.exp(np.log(TABLE.iloc[:, :2].to_numpy()) @ np.log(TABLE[:2].to_numpy()))
    ax = es.Composition(flat).plot().axes[0]
    ends = np.array([own.get_position() for own in sorted(ax.texts, key=lambda t: t.get_text())])
    links, deviations = (
        np.linalg.norm(ends - ends[0], axis=1),
        es.aitchison.variation(flat)[0] ** 0.5,
    )
    assert_allclose(links / links.max(), deviations / deviations.max(), atol=1e-7)


def test_infinite_evidence_is_drawn_at_the_edge():
    for llrs in ([np.inf], [np.inf, -np.inf, 0.0, 1.0]):
        assert render(es.Evidence.from_llr(llrs).plot([1, 9]), "png").startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [1, 2]}, "40 groups"),
        ({"prior": np.ones(40)}, "as groups="),
        ({"ax": 1}, "one matplotlib"),
    ],
)
def test_what_cannot_be_drawn(options, message):
    with pytest.raises(es.InputError, match=message):
        es.Composition(TABLE).plot(**options)


@pytest.mark.parametrize(
    "values", [[False, True], pd.to_datetime(["2020", "2021"]), [1, 0], [0.5, 7]]
)
def test_groups_of_any_type_lose_no_row(values):
    ax = es.Composition(TABLE.to_numpy()).plot(groups=np.resize(values, 40)).axes[0]
    assert [len(own.get_offsets()) for own in ax.collections] == [20, 20]


def test_a_picture_neither_hides_far_rows_nor_invents_variance():
    far = es.Evidence.from_llr([*np.linspace(-1, 1, 1000), 80, -np.inf]).plot()
    assert far.axes[0].get_title("right").startswith("2 in the end bins")
    assert "variance" not in es.Composition(np.ones((5, 5))).plot().axes[0].get_xlabel()
