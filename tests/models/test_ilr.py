import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from skbio.stats import composition as skbio
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import evidstat as es

KIND = np.arange(200) % 2
LOGS = np.random.default_rng(0).normal(size=(200, 4)) + np.outer(KIND, [3, 0, 0, 0])
TABLE = pd.DataFrame(np.exp(LOGS), 7 + np.arange(200), list("abcd"))


@parametrize_with_checks([es.ILR(delta=0.001)])
def test_scikit_learns_checks(estimator, check):
    if check.func.__name__ == "check_estimators_dtypes":  # its rounding leaves rows of zeros alone
        with pytest.raises(es.InputError, match="total above zero"):
            check(estimator)
    else:
        check(estimator)


def test_agrees_with_scikit_bio():
    assert_allclose(es.ILR().fit_transform(TABLE), skbio.ilr(TABLE.to_numpy()), atol=1e-12)


@pytest.mark.parametrize("basis", [None, "pivot", "principal", (("d", "a"), ("b", "c"))])
def test_columns_go_by_name_there_and_back(basis):
    step = es.ILR(basis).set_output(transform="pandas").fit(TABLE)
    balances = step.transform(TABLE[list("dcba")])
    pd.testing.assert_frame_equal(
        balances, es.Composition(TABLE).balances(basis), check_column_type=False
    )
    assert_allclose(step.inverse_transform(balances.iloc[:, ::-1]), es.aitchison.closure(TABLE))
    assert_allclose(step.transform(TABLE[:1]), balances[:1])
    with pytest.raises(es.InputError, match="'d' is missing"):
        step.transform(TABLE[list("abc")])


def test_a_pipeline_from_zeros_to_evidence_ignores_the_totals():
    table = TABLE.assign(b=TABLE.b.where(TABLE.b > 0.2, 0))
    model = make_pipeline(es.ILR(delta={"b": 0.01}), es.LDA()).fit(table[::3], KIND[::3])
    assert model.score(table[1::3], KIND[1::3]) > 0.8
    assert_allclose(model.transform(table.mul(table.index, axis=0)), model.transform(table))
    with pytest.raises(es.InputError, match="detection_limit"):
        es.ILR().fit(table)
