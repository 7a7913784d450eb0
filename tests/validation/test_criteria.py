import math

import pytest

from evidstat.validation.criteria import Criterion, Verdict
from evidstat.validation.measures import MEASURES


@pytest.mark.parametrize(
    ("rule", "value", "ending"),
    [
        ("issued_upper>=3", 1.84, "is at least 1,000: not met, it is 69."),
        ("issued_upper>=2", math.log10(99.97), "is at least 100: not met, it is 99."),
        ("issued_lower<-1", -1.7, "is under 1/10: met, it is 1/50."),
        ("eer<5%", 0.0623, "The equal error rate is under 5%: not met, it is 6.23%."),
        ("cllr<0.3", 0.29996, "is under 0.3: met, it is 0.29996."),
        ("cllr<0.3", math.nan, "not met, since it could not be measured."),
    ],
)
def test_a_verdict_is_a_sentence_whose_digits_agree_with_it(rule, value, ending):
    passed = Criterion.parse(rule, MEASURES).holds(value)
    assert Verdict(rule, "lda", value, passed).sentence.endswith(ending)


def test_no_sentence_shows_a_key():
    for measure in MEASURES:
        assert "_" not in str(Criterion.parse(f"{measure.key}<0.1", MEASURES))
