"""Labels are kept, matched by name, and never paired by position."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import evidstat as es
from evidstat import Composition, Evidence, InputError
from evidstat import aitchison as ai
from support import blob_frame, quiet

SOIL = pd.DataFrame([[7, 2, 1], [1, 4, 5], [2, 2, 6]], list("xyz"), ["sand", "silt", "clay"])
NUMBERED = SOIL.reset_index(drop=True)
PARTITION = (("sand", "silt"), "clay")


def shuffled(frame, seed):
    return frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed + 1)


@given(st.integers(0, 2**31), st.integers(2, 8), st.booleans())
def test_the_order_of_labelled_parts_and_rows_changes_nothing(seed, parts, named):
    values = np.exp(np.random.default_rng(seed).normal(size=(2, parts, parts)))
    labels = (list("pqrstuvw"[:parts]), list("abcdefgh"[:parts])) if named else ()
    x, y = (pd.DataFrame(own, *labels) for own in values)
    for function in (ai.perturb, ai.perturb_inv, ai.inner, ai.distance):
        assert_allclose(function(x, shuffled(y, seed)), function(*values))
        assert_allclose(function(x, y.iloc[0][::-1]), function(values[0], values[1, 0]))
    assert_allclose(ai.power(x, y.iloc[::-1, 0]), ai.power(values[0], values[1, :, 0]))
    total = Composition(shuffled(x, seed + 2)) + Composition(shuffled(y, seed))
    assert_allclose(total.to_frame().loc[x.index, x.columns], ai.perturb(*values))
    assert total == Composition(x) + Composition(y)
    basis = pd.DataFrame(ai.pivot_basis(parts), columns=x.columns)
    assert_allclose(ai.ilr(x.iloc[:, ::-1], basis), ai.ilr(values[0], basis.to_numpy()), atol=1e-12)


@quiet
@pytest.mark.parametrize("kind", [dict, pd.Series, lambda own: Composition(pd.Series(own))])
def test_a_named_prior_is_taken_by_name_everywhere(kind, here):
    prior, frame = kind({"birch": 0.05, "ash": 0.95}), blob_frame(2)
    evidence = Evidence.from_llr(np.log(24), ["ash", "birch"])
    assert evidence.posterior(prior)[0] == pytest.approx(456 / 457)
    model = es.lda("kind ~ .", frame, priors=prior)
    es.save(model, "m.json")
    assert_allclose(es.load("m.json").priors_, [0.95, 0.05])
    expected = es.apply(model, frame, prior=[0.95, 0.05])
    pd.testing.assert_frame_equal(es.apply(model, frame, prior=prior), expected)
    with pytest.raises(InputError, match="must name 'a', 'b'"):
        Evidence.from_llr(0, "ab").posterior(prior)


def test_a_frame_of_priors_has_one_for_each_row():
    evidence = Evidence.from_log_likelihoods(np.zeros((3, 3)), ["clay", "sand", "silt"])
    assert_allclose(evidence.posterior(SOIL), SOIL[["clay", "sand", "silt"]] / 10)


def test_a_series_of_log_likelihoods_is_taken_by_name():
    assert Evidence.from_log_likelihoods(pd.Series({"b": 0, "a": 2}), "ab").llr("a", "b") == 2


def test_labels_survive_every_operation():
    soil = Composition(SOIL)
    one_row, plain = Composition(SOIL[:1]), Composition([1, 2, 3])
    for own in (2 * soil, -soil, soil - soil.center(), plain + soil, one_row + soil):
        assert own.names == ("sand", "silt", "clay")
        assert list(own.to_frame().index) == list("xyz")
    assert soil.subcomposition(["clay", "sand"]).to_frame().loc["x", "sand"] == pytest.approx(7 / 8)
    mud = soil.amalgamate({"mud": ["silt", "clay"]}).to_frame()
    assert mud.loc["y"].to_dict() == pytest.approx({"mud": 0.9, "sand": 0.1})
    assert soil.amalgamate([["silt", "clay"]]).names == ("silt+clay", "sand")
    assert soil.variation().loc["sand", "clay"] == pytest.approx(
        np.log(SOIL.sand / SOIL.clay).var()
    )
    assert (
        Composition(pl.from_pandas(SOIL)).names
        == Composition(SOIL.to_dict("list")).names
        == soil.names
    )


def test_a_partition_by_names_gives_the_same_balances_in_any_order():
    balances = Composition(shuffled(SOIL, 0)).balances(PARTITION).loc[SOIL.index]
    assert balances.columns[1] == "sand vs silt"
    first = np.sqrt(2 / 3) * np.log(np.sqrt(SOIL.sand * SOIL.silt) / SOIL.clay)
    assert_allclose(
        balances, np.column_stack([first, np.log(SOIL.sand / SOIL.silt) / 2**0.5]), atol=1e-12
    )
    assert_allclose(ai.ilr(SOIL, PARTITION), balances, atol=1e-12)
    assert_allclose(ai.ilr(SOIL.to_numpy(), ((0, 1), 2)), balances, atol=1e-12)
    evidence = Evidence.from_log_likelihoods(np.log(SOIL)).in_basis(PARTITION)
    assert evidence.labels == ["sand, silt vs clay", "sand vs silt"]


def test_labels_inside_lists_and_dicts_count_too():
    rows = [Composition({"a": 1, "b": 3}), pd.Series({"b": 3, "a": 1}), {"b": 3, "a": 1}]
    assert Composition(rows).to_frame().a.tolist() == pytest.approx([0.25] * 3)
    columns = {"clay": SOIL.clay[::-1], "sand": SOIL.sand, "silt": SOIL.silt}
    assert_allclose(ai.distance(SOIL, columns), 0, atol=1e-12)
    assert_allclose(ai.alr(SOIL, "clay"), ai.alr(SOIL, 2))
    assert_allclose(ai.subcomposition(SOIL.assign(site="x"), ["sand", "clay"])[0], [7 / 8, 1 / 8])


def test_polars_rows_have_no_labels():
    assert_allclose(ai.distance(NUMBERED[::-1], pl.from_pandas(NUMBERED[::-1])), 0)


def test_rows_that_share_no_label_are_paired_in_order():
    other = SOIL[::-1].set_axis(list("pqr"))
    assert_allclose(ai.distance(SOIL, other), ai.distance(SOIL.to_numpy(), other.to_numpy()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ai.perturb(SOIL, SOIL.rename(columns={"clay": "mud"})), "'mud' is not among them"),
        (lambda: Composition(SOIL) + Composition({"sand": 1, "silt": 1}), "'clay' is missing"),
        (lambda: ai.perturb({0: 1, 1: 2}, {1: 1, 2: 2}), "do not match"),
        (lambda: ai.distance(NUMBERED[:2], NUMBERED[1:]), "only one side has '0', '2'"),
        (lambda: Evidence.from_log_likelihoods(SOIL, ["silt", "sand", "mud"]), "names agree"),
        (lambda: Composition(Evidence.from_log_likelihoods([3, 2, 1])), "not a composition"),
        (lambda: ai.sbp_basis([[1, -1]], "abc"), "3 names"),
        (lambda: ai.perturb(SOIL[:2], SOIL[1:]), "only one side has 'x', 'z'"),
        (
            lambda: ai.perturb(SOIL.set_axis(list("xxy")), SOIL.set_axis(list("xyx"))),
            "share a label",
        ),
        (lambda: ai.ilr(SOIL, ("sand", "silt")), "leaves out 'clay'"),
        (lambda: ai.ilr(SOIL, ("sand", "silt", "clay")), "splits each group in two"),
        (lambda: ai.ilr(SOIL, (("sand", "silt"), "sand")), "named twice"),
        (lambda: ai.ilr([1, 2, 3], PARTITION), "'sand' does not name"),
        (lambda: ai.sbp_basis(PARTITION), "order of the parts"),
        (lambda: Composition(SOIL).ilr("pca"), "'pivot' or"),
        (lambda: Composition(SOIL).amalgamate({"sand": ["silt", "clay"]}), "one name"),
        (lambda: Composition(SOIL - 1), "detection_limit"),
    ],
)
def test_what_cannot_be_matched(call, message):
    with pytest.raises(InputError, match=message):
        call()
