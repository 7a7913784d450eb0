"""What a saved model costs in bytes."""

import numpy as np
from numpy.testing import assert_allclose

import evidstat as es
from support import blob_frame, blobs, quiet


def test_an_lda_that_is_kept_for_its_evidence_gives_the_same():
    X, y, _ = blobs(classes=3, columns=12)
    whole, least = es.LDA().fit(X, y), es.LDA().fit(X, y).for_evidence_only()
    assert_allclose(least.evidence(X).log_likelihoods, whole.evidence(X).log_likelihoods, atol=1e-9)
    assert sum(map(np.size, least.to_arrays().values())) == 12 * 3 + 3 * 3


@quiet
def test_the_refits_of_a_40_column_lda_take_little_room(here):
    frame = blob_frame(classes=2, columns=40, rows=300)
    es.calibrate(frame, methods="lda", target="ash", bootstrap=20, save="m.json")
    assert (here / "m.json").stat().st_size < 2e6
    cases = es.apply("m.json", frame.drop(columns="kind")[:3], interval=True)
    assert cases.filter(like="low").notna().all(axis=None) and not cases.filter(like="low").empty
