import contextlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evidstat as es
from evidstat.frozen.file.document import checksum
from evidstat.models.methods import METHODS
from support import REGARDLESS, ROOT, blob_frame, blobs, grades, llr_frame, quiet, refused

# Files as each released format version wrote them, with what they gave. Never regenerate these.
FIXTURES = ROOT / "tests" / "io" / "models"
FILES = sorted(FIXTURES.glob("v*/*.json"))
MODELS = {method.name: method.estimator for method in METHODS}


@quiet
@pytest.mark.parametrize("method", [name for name in MODELS if name != "conditional"])
def test_every_model_comes_back(here, method):
    x, y = (
        grades(200)[:2]
        if method in ("copoc", "softmax", "polr")
        else blobs(2, 1)[:2]
        if method in ("pav", "kde", "bigaussian", "shrunk-logistic")
        else blobs(3, 3)[:2]
    )
    if method == "cda":
        x = np.column_stack([x[:, 0], x[:, 1:] + x[:, :1] ** 2])
    if method == "temperature":
        x = blobs(3, 3)[2]
    if method == "counts":
        x = x[:, :2].round()
    model = MODELS[method]()
    model.set_params(
        **{k: v for k, v in {"max_steps": 60, "random_state": 0}.items() if k in model.get_params()}
    )
    es.save(model.fit(x, y), "m.json")
    back = es.load("m.json")
    assert np.array_equal(back.transform(x), model.transform(x))
    assert np.array_equal(back.predict(x), model.predict(x))
    assert str(back) == str(model)
    assert str(back.summary())
    if method == "cda":
        assert model.n_steps_
        assert_allclose(back.log_density(x), model.log_density(x))
    if method == "copoc":
        assert np.array_equal(back.predict_set(x), model.predict_set(x))
    es.save(back, "again.json")
    assert Path("again.json").read_text("utf-8") == Path("m.json").read_text("utf-8")


@pytest.mark.parametrize("use", ["save", "apply", "evaluate"])
def test_a_pipeline_is_refused_as_a_model(here, use):
    frame = llr_frame()
    pipeline = make_pipeline(StandardScaler(), es.LDA()).fit(frame[["score"]], frame.label)
    calls = {
        "save": lambda: es.save(pipeline, "m.json"),
        "apply": lambda: es.apply(pipeline, frame),
        "evaluate": lambda: es.evaluate(frame, model=pipeline),
    }
    with pytest.raises(es.InputError, match="own estimators; found Pipeline"):
        calls[use]()


def test_there_is_a_fixture_for_every_method():
    assert {json.loads(file.read_text("utf-8"))["method"] for file in FILES} == set(MODELS)


@quiet
@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_released_files_still_open(file):
    expected = pd.read_csv(file.with_suffix(".csv"), dtype={"withheld": str})
    expected = expected.select_dtypes("number")
    inputs = {"data": pd.read_csv(file.with_name("cases.csv"))}
    if file.stem == "conditional":
        inputs = {"data": file.with_name("cases-with-conditions.csv")}
    if file.stem == "compared":
        inputs = {side: file.with_name(f"{side}.csv") for side in ("control", "recovered")}
    if own := list(file.parent.glob(f"{file.stem}.*.csv")):  # such as counts.data.csv
        inputs = {given.suffixes[0][1:]: given for given in own}
    is_ordinal = json.loads(file.read_text("utf-8"))["method"] in ("copoc", "polr", "softmax")
    found = es.apply(file, **inputs, **({} if is_ordinal else REGARDLESS))
    assert_allclose(found[expected.columns].astype(float), expected, atol=1e-9)


@quiet
def test_version_2_files_keep_their_refits_words_and_bounds():
    folder = FIXTURES / "v2"
    found = es.apply(folder / "logistic.json", folder / "cases.csv", interval=True, **REGARDLESS)
    expected = pd.read_csv(folder / "logistic-interval.csv").select_dtypes("number")
    assert_allclose(found[expected.columns], expected, atol=1e-9)
    assert "if it is two, rather than if it is one source: little for" in found.statement[0]
    found = es.apply(folder / "qda.json", folder / "cases.csv", target="ash", **REGARDLESS)
    assert_allclose(found.log10_lr, pd.read_csv(folder / "qda-ash.csv").log10_lr, atol=1e-9)


@quiet
def test_version_4_files_keep_their_conditions():
    cases = pd.DataFrame({"score": [0.5, 0.6], "line": ["mobile", "radio"]})
    assert es.apply(FIXTURES / "v4" / "levels.json", cases).withheld.tolist() == [
        "",
        "level-unseen",
    ]
    comparer = es.load(FIXTURES / "v4" / "averaged.json").frozen_.comparer
    assert (comparer.within, comparer.two_level.population_.fits) == (("make",), 8)


@quiet
def test_a_version_4_file_keeps_the_refits_of_an_lda():
    folder = FIXTURES / "v4"
    found = es.apply(
        folder / "refits.json", folder / "refits.data.csv", interval=True, unbounded=True
    )
    assert_allclose(
        found.filter(like="log10").iloc[0], [2.3964077, 1.7652992, 3.8287903], atol=1e-6
    )


def test_a_version_4_file_keeps_its_date_and_knows_its_trials():
    model = ROOT / "tests/app/folders/v2/models/0001-Voices/model.json"
    assert es.load(model).frozen_.date == "2026-12-31"
    with pytest.warns(es.EvidstatWarning):
        assert es.evaluate(llr_frame(), model=model, bootstrap=0).coverage.own == 1


def test_a_released_flow_keeps_its_tails():
    expected = pd.read_csv(FIXTURES / "v1" / "cda-tails.csv")
    found = es.load(FIXTURES / "v1" / "cda.json").transform(expected)
    assert_allclose(found, expected[["ilr_1", "ilr_2"]], atol=1e-9)


def test_a_library_that_computes_differently_is_caught(monkeypatch):
    monkeypatch.setattr("evidstat.nn.flow._LEAST_SPLINE_SLOPE", 1e-4)  # zuko 1.4's default
    with pytest.raises(es.InputError, match="computes differently"):
        es.load(FIXTURES / "v1" / "cda.json")


def test_nothing_is_overwritten_without_force(here):
    model = es.lda("kind ~ .", blob_frame())
    Path("m.json").write_text("mine", encoding="utf-8")
    with refused("--force"):
        es.save(model, "m.json")
    assert Path("m.json").read_text("utf-8") == "mine"
    es.save(model, "m.json", force=True)
    assert list(es.load("m.json").feature_names_in_) == ["f1", "f2"]
    assert [path.name for path in here.iterdir()] == ["m.json"]


@quiet
def test_a_function_is_not_saved(here):
    with pytest.raises(es.InputError, match="named phi and psi"):
        es.save(es.COPOC(phi=abs, max_steps=1).fit(*grades(100)[:2]), "m.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-40], "not JSON"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: "{}", "not a saved model"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 9'), "newer"),
        (lambda text: text.replace('"values": [0.7', '"values": [0.8'), "checksum"),
        (lambda text: text + " " * 100_000, "past the limit model_bytes"),
    ],
)
def test_refusals(here, change, message):
    Path("m.json").write_text(
        change((FIXTURES / "v1" / "lda.json").read_text("utf-8")), encoding="utf-8"
    )
    with pytest.raises(es.InputError, match=message):
        es.load("m.json", limits={"model_bytes": 100_001})


junk = st.sampled_from(
    [None, True, -1, 0, 2, 1e300, 10**30, "x", "inf", [], {}, [[]], [1, 1], [0.5], {"a": 1}]
)


@quiet
@settings(max_examples=5 * settings.default.max_examples)
@example(FIXTURES / "v1" / "polr.json", [45, 1, 0], 1e300, False)
@example(FIXTURES / "v1" / "kde.json", [3, 1], 0, False)
@given(
    st.sampled_from(FILES),
    st.lists(st.integers(0, 99), min_size=1, max_size=4),
    junk,
    st.booleans(),
)
def test_fuzz_with_a_valid_checksum(tmp_path, file, path, value, delete):
    document = node = json.loads(file.read_text("utf-8"))
    del document["sha256"]
    node = document["parameters"] if path[0] % 2 else document
    for step in path:
        if isinstance(node, dict | list) and node:
            parent, key = (
                node,
                list(node)[step % len(node)] if isinstance(node, dict) else step % len(node),
            )
            node = parent[key]
    if delete:
        del parent[key]
    else:
        parent[key] = value
    (tmp_path / "m.json").write_text(
        json.dumps(document | {"sha256": checksum(document)}), encoding="utf-8"
    )
    with contextlib.suppress(es.InputError):
        assert str(es.inspect(tmp_path / "m.json"))
    with contextlib.suppress(es.InputError):
        found = es.apply(tmp_path / "m.json", pd.read_csv(file.with_name("cases.csv")))
        stated = found[found.withheld == ""] if "withheld" in found else found
        assert stated.notna().all(axis=None)


@quiet
def test_version_3_files_keep_their_scope_and_magnitudes():
    folder = FIXTURES / "v3"
    found = es.apply(folder / "logistic.json", folder / "cases.csv")
    assert (
        found.withheld.tolist()
        == pd.read_csv(folder / "logistic.csv", na_filter=False).withheld.tolist()
    )
    assert es.load(folder / "compared.json").frozen_.comparer.magnitudes.quantiles.shape == (5, 3)


def test_version_3_files_keep_their_density_bands_and_campaign():
    folder = FIXTURES / "v3"
    found = es.load(folder / "density.json").to_base(pd.read_csv(folder / "density.data.csv"))
    assert_allclose(found, np.loadtxt(folder / "density-base.txt"), atol=1e-9)
    model = es.load(folder / "campaign.json").frozen_
    assert model.reading.preset == "sre08"
    assert sum(band.targets for band in model.record.issued_bands) == 120
    assert model.record.misled["target"].weighted_share is not None
