"""The mixed cases, and those with one recovered row, that `compare` validates."""

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.core.items import Items
from evidstat.validation.held_out.study import Design, Study
from evidstat.workflows.compare.fragments import mixed_cases
from support import measurement_frame, quiet, words

pytestmark = quiet
QUICK = {"methods": "normal", "folds": 3, "bootstrap": 20}


def test_a_case_has_only_unseen_sources_and_never_the_controls_own_rows():
    whole = Items(np.arange(120.0)[:, None], np.repeat(np.arange(20), 6))
    study = Study([Design(*whole.halves(), np.arange(20))], whole, None, ("x",), 1000, 0)
    cases = list(mixed_cases(study, np.arange(0, 20, 2), 200, np.random.default_rng(0)))
    assert [case.control_source in case.sources for case in cases] == [True, False] * 100
    assert {len(set(case.sources)) for case in cases} == {1, 2, 3}
    for case in cases:
        assert (case.control // 6 == case.control_source).all()
        assert (case.fragments[:, 0] // 6 == case.sources).all()
        assert not set(case.control.flat) & set(case.fragments.flat)
        assert not (np.r_[case.sources, case.control_source] % 2).any()


def test_the_cost_is_that_of_fresh_cases_and_the_case_report_cites_it(here):
    result = es.compare(measurement_frame(90, 6), save="m.json", out="validation", **QUICK)
    found = result.to_dict()["methods"]["normal"]["fragments"]
    assert "Mixed cases" in words("validation/report.html")

    model, rng = es.load("m.json"), np.random.default_rng(0)
    panes = [rows for _, rows in measurement_frame(480, 6, seed=1).groupby("item")]
    llrs = []
    for number in range(120):
        own = panes[4 * number : 4 * number + 4]
        pieces = [
            pane[3 : 4 + rng.integers(3)] for pane in own[number % 2 :][: 1 + rng.integers(3)]
        ]
        fragments = np.vstack([piece[list("KLM")] for piece in pieces])
        recovered = pd.DataFrame(fragments, columns=list("KLM"))
        llrs.append(
            es.apply(model, control=own[0][:3], recovered=recovered, fragments=True).log10_lr[0]
        )
    fresh = es.metrics.cllr(*np.log(10) * np.reshape(llrs, (-1, 2)).T)
    assert found["issued"]["cllr"] == pytest.approx(fresh, abs=0.08)

    case = es.apply(model, control=own[0][:3], recovered=recovered, fragments=True, report="case")
    assert "validation had" not in case.statement[0]
    many = es.apply(model, control=own[0][:3], recovered=pd.concat(own[1:]), fragments=True)
    assert "more fragments than any" in many.statement[0]
    assert f"{found['issued']['cllr']:.3f} bits" in words(next(here.glob("case/*.html")))


def test_one_recovered_row_is_validated_too(here):
    frame = measurement_frame(60, 6)
    found = es.compare(frame, save="m.json", **QUICK).to_dict()["methods"]["normal"][
        "one_recovered_row"
    ]
    asked = es.compare(frame, replicates="3:1", **QUICK).to_dict()["methods"]["normal"]
    assert found["cllr"] == pytest.approx(asked["cllr"], rel=0.25)
    assert "one_recovered_row" not in asked
    case = es.apply("m.json", control=frame[:3], recovered=frame[3:4], report="case")
    assert "numbers of replicates" not in case.statement[0]
    assert (
        f"measurement The cost of the LRs as they are reported was {found['issued']['cllr']:.3f}"
        in words(next(here.glob("case/*.html")))
    )


@pytest.mark.parametrize("every", [False, True])
def test_only_the_chosen_model_weighs_mixed_cases_unless_all_are_asked_to(every):
    result = es.compare(
        measurement_frame(20), **QUICK | {"methods": "normal,cosine"}, fragments=every
    )
    assert (
        sum("fragments" in method for method in result.to_dict()["methods"].values()) == 1 + every
    )


def test_fragments_that_say_nothing_cost_a_bit():
    frame = measurement_frame(40, 6)
    result = es.compare(
        frame.assign(item=np.random.default_rng(0).permutation(frame.item)), **QUICK
    )
    assert result.to_dict()["methods"]["normal"]["fragments"]["cllr"] == pytest.approx(1, abs=0.05)
