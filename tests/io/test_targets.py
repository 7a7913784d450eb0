"""The words of two labels settle which is the target, in whichever order they come."""

import numpy as np
import pytest

import evidstat as es
from support import llr_frame, quiet, read


def relabelled(target, other):
    frame = llr_frame()
    return frame.assign(label=np.where(frame.label == "target", target, other))


@quiet
@pytest.mark.parametrize(
    ("target", "other"),
    [
        ("Same writer", "Different writer"),
        ("from the same barrel", "from different barrels"),
        ("SameTool", "DiffTool"),
        ("Same pane", "Not the same pane"),
        ("Contributor", "Non-contributor"),
        ("Related", "Unrelated"),
        ("match", "mismatch"),
        ("He is the donor", "He is not the donor"),
        ("Not different", "Different"),
        ("non-impostor", "impostor"),
        ("Not excluded", "Excluded"),
        ("Indistinguishable", "Distinguishable"),
    ],
)
def test_the_target_follows_from_the_words(target, other):
    result = es.evaluate(relabelled(target, other), scale="ln", bootstrap=0)
    assert result.classes == [target, other]
    usual = es.evaluate(llr_frame(), scale="ln", bootstrap=0)
    assert result.performance["misleading_targets"] == usual.performance["misleading_targets"]


@pytest.mark.parametrize(
    "names", [("ash", "birch"), ("Same gun", "Same make"), ("1", "2"), ("a", "ina")]
)
def test_other_words_settle_nothing(names):
    assert read(relabelled(*names)).target is None


def test_a_phrase_is_one_class_in_any_case():
    frame = relabelled("Same gun", "Different gun")
    frame.loc[:20, "label"] = frame.label[:21].str.lower()
    assert read(frame).counts == {"Same gun": 60, "Different gun": 140}
    assert read(frame, target="different GUN").target == "Different gun"
