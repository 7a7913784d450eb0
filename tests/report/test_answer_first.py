"""The terminal and the report open with the comparison, and their words and pictures agree with it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose

import evidstat as es
from evidstat.report.content import overview
from evidstat.report.content.pages import page
from evidstat.report.document.text import TextTable
from evidstat.report.formats.terminal import table_text
from evidstat.report.plots.evidence_plots import View
from support import EXAMPLE, blob_frame, blobs, llr_frame, quiet, words

pytestmark = quiet
QUICK = {"methods": "lda,qda,logistic", "bootstrap": 20}


def ten_classes():
    _, y, logs = blobs(10, 9, 30, gap=0.8)
    return pd.DataFrame(3 * logs).add_prefix("c").assign(label=[f"c{code}" for code in y])


@pytest.mark.parametrize("frame", [pd.read_csv(EXAMPLE), ten_classes()], ids=["two", "ten"])
def test_the_terminal_has_one_screen_and_a_sorted_table(cli, frame):
    frame.to_csv("s.csv", index=False)
    lines = cli("calibrate", "s.csv", "--folds=3", "--bootstrap=20", "--jobs=1").stdout.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    rows = [found for line in lines if (found := re.match(r"([> ]) (\w+) +(\d\.\d+)", line))]
    costs = [float(row[3]) for row in rows]
    assert len(costs) >= 5
    assert costs == sorted(costs)
    (marked,) = (row[2] for row in rows if row[1] == ">")
    assert any(line.startswith(f"Recommended: {marked},") for line in lines)
    assert [line.split()[0] for line in lines[-2:]] == ["Report:", "Next:"]


def test_details_prints_what_the_summary_file_holds(cli):
    printed = cli("calibrate", EXAMPLE, "--methods=lda", "--bootstrap=0", "--details").stdout
    assert printed.startswith(
        Path("reports/scores/summary.txt").read_text("utf-8").partition("\nNote")[0]
    )
    assert "ELUB" not in printed
    assert "Signif" not in printed


def test_bounds_are_printed_only_for_a_model_that_is_saved_or_judged(here):
    def printed(**options):
        return " ".join(str(es.calibrate(EXAMPLE, methods="lda", bootstrap=0, **options)).split())

    assert "1/48" not in printed()
    assert "from 1/48 to 770" in printed(save="m.json")
    assert "from 1/48 to 770" in printed(require="cllr<1")


@pytest.mark.parametrize("command", [es.calibrate, es.evaluate])
def test_a_campaigns_classes_name_a_preset_that_works(command):
    frame = llr_frame(100, 200)
    frame.loc[frame.index[frame.label == "nontarget"][:90], "label"] = "spoof"
    options = {"bootstrap": 0} | ({"methods": "lda"} if command is es.calibrate else {})
    assert "--preset asvspoof5" in str(command(frame, **options))
    printed = str(command(frame, preset="asvspoof5", **options))
    assert "As asvspoof5 reports" in printed
    assert "scores as it does" not in printed
    assert "preset" not in str(command(llr_frame(), **options))


def test_decimals_stand_in_line():
    table = TextTable(["", "p"], [["a", "1"], ["b", "0.0445"], ["c", "12.5"], ["d", "best"]])
    assert table_text(table).splitlines()[1:] == ["a   1", "b   0.0445", "c  12.5", "d     best"]


def test_a_report_opens_with_the_comparison_unless_it_is_a_validation(here):
    explored = es.calibrate(EXAMPLE, out="explored", **QUICK)
    shown = words("explored/report.html")
    parts = [
        "Recommended:",
        "Held-out Cllr",
        "costs least",
        "side by side",
        "calibrated?",
        "bounds count",
    ]
    assert sorted(parts, key=shown.index) == parts
    folded = [section.title for section in page(explored).sections if section.folded]
    assert folded == ["The LRs as they are issued", "Is an LR worth what it says?", "Verbal scale"]
    for option in ({"require": "cllr<1"}, {"save": "m.json"}, {"about": {"author": "A. N."}}):
        validated = page(es.calibrate(EXAMPLE, **QUICK, **option))
        assert "can be reported from" in " ".join(validated.conclusion)
        assert not any(section.folded for section in validated.sections)


def test_the_reason_for_a_difference_is_the_true_one():
    frame = llr_frame(2000, 2000)
    noisy = (frame.score + np.random.default_rng(1).normal(0, 2, len(frame))) / 2  # calibrated
    result = es.evaluate(
        frame.assign(loud=4 * frame.score, noisy=noisy),
        scale="ln",
        bootstrap=0,
        score=["score", "loud", "noisy"],
    )
    said = {
        s.split()[0]: s for s in overview.differences_sentences(result.systems, result.differences)
    }
    assert "score costs least" in said["Of"]
    assert "less well calibrated" in said["loud"]
    assert "tells the classes apart less well" in said["noisy"]


def test_the_plane_is_turned_as_the_triangle_and_its_rays_part_the_classes():
    _, y, logs = blobs()
    evidence = es.Evidence.from_log_likelihoods(logs, ["a", "b", "c"])
    directions = View.of(evidence, y).directions
    assert_allclose(directions.T @ directions, np.eye(2), atol=1e-12)
    assert_allclose(np.degrees(np.arctan2(*directions.T[::-1])), [-150, -30, 90])
    for ax in es.calibrate(blob_frame(), **QUICK).plot("side-by-side").axes:
        ends = np.array([line.get_xydata()[1] for line in ax.lines if line.get_linestyle() == ":"])
        on_rays = np.sort(ends @ directions.T, axis=1)
        assert on_rays.shape == (3, 3)
        assert_allclose(on_rays[:, 1], on_rays[:, 2])  # the two likeliest classes tie


def test_cda_has_a_residual_where_there_are_scores_to_spare():
    def plots(columns):
        return page(es.calibrate(blob_frame(2, columns), methods="cda", folds=2, bootstrap=0)).plots

    assert "residual" in plots(2)
    assert "residual" not in plots(1)


@pytest.mark.parametrize("frame", [llr_frame(), blob_frame()], ids=["two", "three"])
def test_a_colour_means_one_thing(frame):
    result = es.calibrate(frame, **QUICK)
    colours = {}
    for plot in page(result).plots.values():
        for line in (line for ax in plot.figure.axes for line in ax.lines):
            if line.get_label() in (*result.methods, *result.classes):
                colours.setdefault(line.get_label(), set()).add(to_hex(line.get_color()))
    assert set(colours) == {*result.methods, *result.classes}
    assert len(set().union(*colours.values())) == sum(map(len, colours.values())) == len(colours)
