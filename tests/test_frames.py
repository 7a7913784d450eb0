"""Data frames and arrays of other kinds keep their names, and hide nothing."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import evidstat as es
from support import blob_frame, blobs, llr_frame, quiet

pytestmark = quiet
FRAME = blob_frame(2)
X = FRAME[["f1", "f2"]]
KINDS = {
    "polars": pl.from_pandas,
    "Arrow": pa.Table.from_pandas,
    "pandas on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "nullable pandas": lambda frame: frame.convert_dtypes(),
}


@pytest.mark.parametrize("kind", KINDS)
def test_columns_are_taken_by_name(kind):
    other = KINDS[kind]
    expected = es.LDA().fit(X, FRAME.kind).transform(X)
    for model in (es.LDA().fit(other(X), other(FRAME)["kind"]), es.lda("kind ~ .", other(FRAME))):
        for swapped in (X[["f2", "f1"]], other(X[["f2", "f1"]])):
            assert model.transform(swapped) == pytest.approx(expected)
            assert list(model.augment(swapped))[:2] == ["f2", "f1"]
    logs = pd.DataFrame(blobs()[2], columns=list("abc"))
    evidence = es.Evidence.from_log_likelihoods(other(logs[list("cab")]), list("abc"))
    assert evidence.llr("a", "b") == pytest.approx((logs.a - logs.b).to_numpy())


@pytest.mark.parametrize(
    "call",
    [
        lambda hidden: es.metrics.cllr(hidden(X.f1), X.f2),
        lambda hidden: es.LDA().fit(hidden(X), FRAME.kind),
        lambda hidden: es.LDA().fit(X, hidden(FRAME.kind)),
        lambda hidden: es.LDA().fit(X, FRAME.kind, sources=hidden(FRAME.index)),
        lambda hidden: es.LDA().fit(X, FRAME.kind).evidence(hidden(X)),
    ],
)
def test_a_mask_is_never_ignored(call):
    call(lambda values: np.ma.array(np.array(values)))
    with pytest.raises(es.InputError, match="masked"):
        call(lambda values: np.ma.array(np.array(values), mask=np.resize([1, 0, 0], values.shape)))


@pytest.mark.parametrize("dtype", ["string", "boolean", "Int64", "category", object])
def test_a_missing_label(dtype):
    labels = pd.Series(["a", "b"] * 100 if dtype == "string" else [True, False] * 100).astype(dtype)
    labels[7] = pd.NA
    for call in (
        lambda: es.LDA().fit(X, labels),
        lambda: es.LDA().fit(X, FRAME.kind, sources=labels),
        lambda: es.metrics.multiclass_cllr(X.to_numpy(), labels),
    ):
        with pytest.raises(es.InputError, match="index 7 is missing"):
            call()


def test_arrays_as_options():
    costs = es.evaluate(llr_frame(), p_target=np.array([0.1, 0.5]), bootstrap=0).to_dict()["dcf"]
    assert [cost["p_target"] for cost in costs] == [0.1, 0.5]
    with pytest.raises(es.InputError, match="names one or two columns"):
        es.lda("kind ~ .", FRAME, sources=FRAME.kind)
