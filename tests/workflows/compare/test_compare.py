import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from evidstat.models.two_level.calibrator import ShrunkLogistic
from evidstat.models.two_level.estimator import TwoLevel
from evidstat.validation.held_out.study import pairs_among
from support import amounts_frame, codes_of, measurement_frame, quiet, refused

pytestmark = quiet
FEATURES = ["K", "L", "M"]


def compare(data, methods="normal", **options):
    return es.compare(data, methods=methods, bootstrap=0, **options)


def others(sources=50, seed=5):
    frame = measurement_frame(sources, seed=seed)
    return frame.assign(item="b" + frame.item)


def test_the_command_reports_as_calibrate_does(cli):
    measurement_frame(30).assign(id=range(120), piece=[1, 2, 3, 4] * 30).to_csv(
        "m.csv", index=False
    )
    text = cli("compare", "m.csv", "--require", "cllr<0.9", "--bootstrap=50", "--folds=3").stdout
    assert (
        "900 trials: same 30, different 870\nFeatures: K, L, M   Held out by: item (30)\n" in text
    )
    assert "Recommended: " in text
    found = json.loads(Path("reports/m/results.json").read_text("utf-8"))
    assert list(found["methods"]) == ["normal", "kernel", "mixture", "cosine"]
    assert (found["input"]["features"], found["input"]["ignored"]) == (FEATURES, ["id", "piece"])
    assert found["methods"]["mixture"]["issued"]["cllr_ci"][1] < 0.9
    rows = pd.read_csv("reports/m/evidence.csv")
    assert ((rows.source_a == rows.source_b) == (rows.label == "same")).all()
    assert "Validation report" in Path("reports/m/report.html").read_text("utf-8")
    quick = ("--methods=normal", "--folds=3", "--bootstrap=0", "--no-report")
    cli("compare", "m.csv", *quick, "--require=cllr<0.001", "--save=x.json", status=1)
    assert not Path("x.json").exists()


def test_a_comparison_is_one_half_against_another():
    frame, background = measurement_frame(12, rows=5), others()
    rows = compare(frame, background=background).augment().set_index(["source_a", "source_b"])
    two = es.TwoLevel("normal").fit(background[FEATURES], background.item)
    for a, b in [(0, 0), (3, 7), (7, 3)]:
        expected = two.llr(frame[5 * a : 5 * a + 2], frame[5 * b + 2 : 5 * b + 5]) / np.log(10)
        assert_allclose(rows.normal_uncalibrated_log10_lr[f"g{a}", f"g{b}"], expected)


def test_a_second_file_is_matched_by_id():
    frame = measurement_frame(14)
    first, second = frame[frame.index % 4 < 2], frame[frame.index % 4 >= 2]
    halves = compare(frame[:48], background=others())
    files = compare(
        first[:26], recovered=pd.concat([second[-2:], second[:24][::-1]]), background=others()
    )
    assert_allclose(files.tidy().cllr, halves.tidy().cllr)
    assert "2 sources in one file only, 'g12', 'g13'" in " ".join(files.notes)


def test_samples_are_averaged_after_the_transform():
    frame = measurement_frame(20, rows=12).assign(part=np.tile(list("dcba") * 3, 20))
    means = frame.groupby(["item", "part"], sort=False).mean().reset_index()
    frame[FEATURES] = 10 ** frame[FEATURES]
    found = compare(frame, sample="part", transform="log10")
    assert_allclose(found.evidence().coordinates, compare(means).evidence().coordinates, atol=1e-8)


def test_ilr_ignores_the_totals_and_zeros_are_non_detects():
    frame = measurement_frame(20)
    frame[FEATURES] = np.exp(frame[FEATURES] / 5)
    frame.loc[7, "L"] = 0.0
    parts = frame[FEATURES].to_numpy() / frame[FEATURES].to_numpy().sum(axis=1, keepdims=True)
    parts[7] *= 1 - (delta := 0.65 * np.sort(parts[:, 1])[1])
    parts[7, 1] = delta
    coordinates = pd.DataFrame(es.aitchison.ilr(parts), columns=["u", "v"]).assign(item=frame.item)
    frame[FEATURES] *= np.random.default_rng(0).uniform(1, 9, (80, 1))
    found = compare(frame, transform="ilr")
    assert_allclose(found.tidy().cllr, compare(coordinates).tidy().cllr)
    assert "row 8, column 'L'" in " ".join(found.notes)


def test_no_step_sees_the_sources_that_it_is_judged_on(monkeypatch):
    """Every LR of the two-level model, whether to calibrate or to validate, is of unseen rows."""
    fit, llrs, calls = TwoLevel.fit_items, TwoLevel.llrs, []

    def fitted(self, sources, *others):
        self.seen = set(sources.rows[:, 0])
        return fit(self, sources, *others)

    def weighed(self, first, second, a, b):
        calls.append((self.seen, {*first.rows[:, 0], *second.rows[:, 0]}))
        return llrs(self, first, second, a, b)

    monkeypatch.setattr(TwoLevel, "fit_items", fitted)
    monkeypatch.setattr(TwoLevel, "llrs", weighed)
    compare(measurement_frame(20))
    assert len(calls) == 60  # the last ten are with one recovered row
    assert not any(seen & used for seen, used in calls)
    for start in range(0, 50, 5):
        *inner, (_, judged) = calls[start : start + 5]
        assert not any((seen | used) & judged for seen, used in inner)


def test_shuffled_sources_give_no_information():
    frame = measurement_frame(50)
    frame["item"] = np.random.default_rng(0).permutation(frame.item)
    assert_allclose(compare(frame, "normal,kernel,mixture", folds=3).tidy().cllr, 1, atol=0.06)


def test_it_comes_near_the_true_lr():
    frame = measurement_frame(150)
    found = compare(frame).augment()
    x = frame[FEATURES].to_numpy() @ np.linalg.inv(np.eye(3) + 0.3)
    first, second = x.reshape(150, 2, 2, 3).mean(axis=2).swapaxes(0, 1)
    a, b = (found[side].str[1:].astype(int) for side in ("source_a", "source_b"))
    y, z = first[a], second[b]
    true = (np.log(9.5**2 / 9.25) - (y - z) ** 2 - (y + z) ** 2 / 37 + (y**2 + z**2) / 9.5).sum(
        axis=1
    ) / 2
    costs = [
        es.metrics.cllr(own[a == b], own[a != b])
        for own in (true, found.normal_log10_lr * np.log(10))
    ]
    assert_allclose(costs[1], costs[0], rtol=0.1)


def test_the_calibration_is_the_mode_of_its_posterior():
    from scipy.optimize import minimize

    scores, same = np.array([9.0, 14, 3, -1, -20, -30, 1, -8]), np.arange(8) < 3
    model = ShrunkLogistic().fit(scores[:, None], same)

    def cost(line):
        llrs = np.polyval(line, scores)
        return 6 * np.log(2) * es.metrics.cllr(llrs[same], llrs[~same]) + line @ line / 2

    assert_allclose([model.coef_[0, 0], model.intercept_[0]], minimize(cost, [0, 0]).x, atol=1e-5)


def test_many_pairs_are_sampled_evenly():
    a, b = pairs_among(np.arange(10, 60), 500, seed=0)
    assert len(set(zip(a, b, strict=True))) == 500
    assert ((a == b).sum(), set(np.bincount(a)[10:]), set(np.bincount(b)[10:])) == (50, {10}, {10})
    found = compare(measurement_frame(), limits={"comparisons": 900})
    assert found.run.counts == {"same": 60, "different": 840}
    assert "Sampled 840 of the 3540" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("sources", "rows", "features", "folds"),
    [(8, 2, 1, 5), (9, 3, 12, 5), (16, np.arange(16) % 4 + 1, 2, 3)],
)
def test_small_wide_and_ragged_studies_work(sources, rows, features, folds):
    frame = measurement_frame(sources, rows, features)
    found = compare(frame, "normal,kernel,mixture", folds=folds)
    assert (found.tidy().cllr < 1).all()
    assert "few-sources" in codes_of(found)


def warned(frame, **options):
    return codes_of(compare(frame, folds=3, **options), "warning") - {
        "few-errors",
        "few-sources",
        "few-trials",
    }


def test_copies_and_shared_sources_are_warned_of():
    frame, background = measurement_frame(30, rows=6), others()
    assert warned(frame, background=background) == set()
    assert warned(frame, background=measurement_frame(50, seed=5)) == set()  # only the ids agree
    assert warned(frame, background=pd.concat([background, frame[:1]])) == {"files-share-rows"}
    assert "files-share-rows" in warned(frame[::2], recovered=pd.concat([frame[1::2], frame[:1]]))
    assert "files-share-rows" in warned(frame, background=pd.concat([background, frame]).round(2))
    assert warned(pd.concat([frame, frame[:2]])) == {"rows-repeated"}
    assert warned(frame[::3], background=frame[frame.index % 3 > 0]) == {
        "background-shares-sources"
    }
    assert warned(frame, background=background.assign(K=background.K + 99)) == {"background-unlike"}


@pytest.mark.parametrize("features", [1, 2, 3])
def test_chance_ties_are_no_copies(features):
    frame = measurement_frame(features=features).set_index("item").round().add(0.5).reset_index()
    assert warned(frame[::2], recovered=frame[1::2]) == set()


def test_a_slip_of_the_decimal_mark_is_warned_of():
    frame = measurement_frame(30)
    frame.loc[5, "L"] = 240.7
    assert "row 6, column 'L': 240.7 is far beyond" in " ".join(compare(frame, folds=3).warnings)
    frame.loc[[9, 30, 61, 66], "L"] = -999
    assert "5 such values" in " ".join(compare(frame, folds=3).warnings)


@pytest.mark.parametrize("features", [1, 3])
def test_a_row_that_is_a_mean_is_warned_of(features):
    frame = measurement_frame(30, 2, features)
    assert warned(pd.concat([frame, frame.groupby("item").mean().round(3).reset_index()])) == {
        "mean-rows"
    }
    assert warned(measurement_frame(30, 12, features)) == set()


def test_hints_at_other_options():
    frame = measurement_frame(30)
    twice = frame.loc[frame.index.repeat(2)].assign(shard=np.tile(list("aabbccdd"), 30))
    twice[FEATURES] += np.random.default_rng(0).normal(0, 0.1, (240, 3))
    assert warned(twice) == {"maybe-samples"}
    amounts = np.exp(frame[FEATURES] / 2)
    assert "maybe-concentrations" in codes_of(
        compare(frame.assign(**amounts), folds=3, transform="none")
    )
    shares = amounts.div(amounts.sum(axis=1), axis=0)
    assert "maybe-composition" in codes_of(compare(frame.assign(**shares), folds=3))
    assert "non-detects" in codes_of(compare(frame.assign(K=frame.K.clip(-1)), folds=3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": measurement_frame(7)}, "7 sources with more than one row"),
        ({"data": measurement_frame(rows=1)}, "0 sources with more than one row"),
        ({"recovered": others()}, "0 sources in both"),
        ({"background": others().drop(columns="L")}, "has no column 'L'"),
        ({"data": measurement_frame(8), "folds": 3}, "more --folds"),
        ({"transform": "log10"}, "row 1, column 'K'.*is negative"),
        ({"transform": "sqrt"}, "--transform is one of"),
        ({"transform": "ilr", "feature": "K"}, "two or more parts"),
        ({"sample": "K", "feature": "K"}, "one role only"),
        ({"methods": "lda"}, "'normal', 'kernel', 'mixture'"),
        ({"where": "lab=a"}, "no column 'lab'"),
    ],
)
def test_refusals(options, message):
    with refused(message):
        compare(**{"data": measurement_frame(10)} | options)


def test_real_glass_meets_its_target(data):
    files = {
        "recovered": data / "glass-measurements.csv",
        "background": data / "glass-nfi-training.csv",
    }
    found = compare(data / "glass-nfi-duplo.csv", "mixture", **files)
    assert (found.run.counts, found.tidy().cllr[0] < 0.006) == (
        {"same": 320, "different": 102_080},
        True,
    )


@pytest.mark.parametrize(
    ("frame", "taken"), [(amounts_frame(40), "log10"), (measurement_frame(40), "none")]
)
def test_the_transform_is_chosen_from_the_data(frame, taken):
    frame = frame.assign(**(frame[FEATURES] + 15 * (taken == "none")))
    assert frame[FEATURES].min(axis=None) > 0
    chosen, stated = compare(frame, folds=3), compare(frame, folds=3, transform=taken)
    assert_allclose(chosen.tidy().cllr, stated.tidy().cllr)
    assert "by a choice from the data" in str(chosen)
    assert "by a choice" not in str(stated)


def test_the_seed_does_not_move_a_saved_mixtures_lr(data, here, all_averages):
    glass = (
        pd.read_csv(data / "glass-zadora.csv").groupby(["item", "fragment"]).mean().reset_index()
    )
    is_new = pd.factorize(glass.item)[0] % 8 == 0
    new = glass[is_new].groupby("item")
    options = {"control": new.head(2), "recovered": new.tail(2), "item": "item", "one_source": True}
    llrs = []
    for seed in (0, 1):
        es.compare(
            glass[~is_new], methods="mixture", folds=3, bootstrap=0, seed=seed, save=f"{seed}.json"
        )
        llrs.append(es.apply(f"{seed}.json", **options).query("control != 'any'").log10_lr)
    times = 10 ** (llrs[0] - llrs[1]).abs()
    assert (times > 2).mean() < 0.01
    assert times.max() < 5
