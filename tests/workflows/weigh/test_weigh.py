"""A case file's findings, lifted to the court's propositions and added up."""

import json
import tomllib
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.workflows.example import break_in_case
from support import quiet, refused, saved, words

pytestmark = quiet
EXAMPLE = tomllib.loads(break_in_case())
GLASS, MARK = EXAMPLE["finding"]
TWO = EXAMPLE["propositions"]
THREE = {"broke": "he broke it", "near": "he stood by", "away": "he was elsewhere"}
BROKEN = {"none": 0.1, "mean": 8, "grounds": "Trials."}
VOICE = {"name": "Call", "model": "voice.json", "data": "cases.csv", "where": "case=A-17"}


def case(*findings, propositions=TWO, **more):
    facts = {"id": "7", "independent": "Different materials."}
    return {"case": facts, "propositions": propositions, "finding": list(findings)} | more


def stated(name, lr, *chances):
    given = dict(zip(THREE, chances, strict=True))
    return {
        "name": name,
        "lr": lr,
        "stated_by": f"Report {name}",
        "given": given,
        "grounds": "Judged.",
    }


def lifted(finding, **given):
    return finding | {"given": given or {"broke": 1, "unconnected": 0}, "grounds": "Judged."}


def without(finding, *keys):
    return {key: value for key, value in finding.items() if key not in keys}


def test_the_check_values():
    first = {"value": 0.9, "low": 0.7, "high": 0.95}
    third = {"value": 0.01, "low": 0.001, "high": 0.05}
    findings = stated("A", 200, first, 0.3, third), stated("B", 50, 1, 1, 0)
    result = es.weigh(case(*findings, propositions=THREE))
    likelihoods = [10**x for x in result.log10_likelihoods.values()]
    assert likelihoods == pytest.approx([3011.706, 1015.050, 1], abs=1e-3)
    assert result.log10_lr == pytest.approx(sum(each["log10_lr"] for each in result.findings))
    reordered = es.weigh(
        case(*findings, propositions={k: THREE[k] for k in ("broke", "away", "near")})
    )
    assert 10 ** np.array(reordered.range_log10) == pytest.approx([640.639, 7925.354], abs=1e-3)
    alone = {each["assumption"]: 10 ** each["low"] for each in reordered.sensitivity}
    assert alone == pytest.approx(
        {"given.broke": 50 * 140.3 / 2.99, "given.away": 50 * 180.1 / 10.95}
    )


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_pgmpy_agrees_on_three_findings_and_three_propositions():
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    two = np.array([[0.9, 0.3, 0.01], [0.7, 0.6, 0.05]])
    classes = ["nontarget", "spoof", "target"]
    by_class = np.array([[0.1, 0.1, 0.8], [0.3, 0.6, 0.1], [0.95, 0.05, 0]])
    voice = lifted(VOICE, **dict(zip(THREE, two[1], strict=True)))
    call = {"name": "Spoof", "model": "three.json", "data": "call.csv", "unbounded": True}
    call = lifted(
        call,
        **{h: dict(zip(classes, row, strict=True)) for h, row in zip(THREE, by_class, strict=True)},
    )
    result = es.weigh(case(stated("A", 200, *two[0]), voice, call, propositions=THREE))

    voice_lr = 10 ** es.apply("voice.json", "cases.csv").log10_lr[0]
    logs = es.load("three.json").evidence(pd.read_csv("call.csv"))[0].log_likelihoods
    issued = np.exp(logs[1:] - logs[0])
    findings = [
        (np.vstack([p, 1 - p]), [lr, 1]) for p, lr in zip(two, (200, voice_lr), strict=True)
    ]
    network = DiscreteBayesianNetwork(
        [edge for k in range(3) for edge in (("H", f"S{k}"), (f"S{k}", f"E{k}"))]
    )
    network.add_cpds(TabularCPD("H", 3, [[1 / 3]] * 3))
    for k, (chances, likelihoods) in enumerate([*findings, (by_class.T, [1, *issued])]):
        seen = np.array(likelihoods) / sum(likelihoods)
        network.add_cpds(
            TabularCPD(f"S{k}", len(seen), chances, ["H"], [3]),
            TabularCPD(f"E{k}", 2, [seen, 1 - seen], [f"S{k}"], [len(seen)]),
        )
    posterior = (
        VariableElimination(network)
        .query(["H"], {f"E{k}": 0 for k in range(3)}, show_progress=False)
        .values
    )
    assert list(result.log10_likelihoods.values()) == pytest.approx(
        np.log10(posterior / posterior[-1])
    )


def test_by_class_is_within_the_bounds_and_withheld_for_a_class_that_has_no_chance():
    call = {"model": "three.json", "data": "call.csv"}
    given = {"broke": {"target": 1, "spoof": 0}, "unconnected": {"nontarget": 1}}
    expected = es.apply("three.json", "call.csv", target="target", nontarget="nontarget").log10_lr[
        0
    ]
    assert es.weigh(case(lifted(call, **given)), report="r").log10_lr == pytest.approx(expected)
    spoofed = pd.DataFrame({"voice": [1.0], "liveness": [-3.0]})
    result = es.weigh(case(lifted(call | {"data": spoofed}, **given)))
    assert result.findings[0]["withheld"] == ["other-class"]


def test_one_finding_is_what_apply_gives_and_has_its_report(cli):
    options = {"control": {"AB/1": "window.csv"}, "recovered": "coat.csv"}
    expected = es.apply("glass.json", about={"case": {"id": 7}}, report="a", **options)
    saved('[case]\nid = 7\n[[finding]]\nmodel = "../glass.json"\nrecovered = "../coat.csv"\n'
          'control = {"AB/1" = "../window.csv"}\n', "a/c.toml")  # fmt: skip
    figures = json.loads(cli("weigh", "a/c.toml", "--json", "--report=w").stdout)
    assert figures["log10_lr"] == expected.log10_lr[0]
    assert figures["range_log10"] is None
    first, second = (words(f"{folder}/case-7.html").partition("UTC")[2] for folder in "aw")
    assert first == second


def test_without_propositions_nothing_is_added(cli):
    glass = {key: GLASS[key] for key in ("name", "model", "control", "recovered")}
    result = es.weigh(case(glass, VOICE, propositions={}), report="r")
    assert result.log10_lr is None
    assert result.findings[1]["log10_lr"] == es.apply("voice.json", "cases.csv").log10_lr[0]
    assert "were not added up" in str(result)
    assert all(
        text in words("r/case-7.html") for text in ("Finding 2: Call", "Technical annex: Call")
    )


def test_nothing_found_and_nothing_matching_give_the_chance_of_none():
    nothing = without(GLASS, "recovered", "relevance") | {"nothing_found": True}
    assert 10 ** es.weigh(case(nothing), report="r").log10_lr == pytest.approx(0.1)
    assert "No fragments were found" in words("r/case-7.html")
    bare = {"nothing_found": True, "transfer": {"broke": BROKEN, "unconnected": {}}}
    assert 10 ** es.weigh(case(bare)).log10_lr == pytest.approx(0.1)
    pd.read_csv("coat.csv").iloc[[0, 2, 3]].to_csv("other.csv", index=False)
    assert 10 ** es.weigh(case(GLASS | {"recovered": "other.csv"})).log10_lr == pytest.approx(
        0.1, rel=0.01
    )


def test_both_windows_give_far_more_than_one():
    def lr(*garments):
        transfer = {"broke": {"window": BROKEN, "door": BROKEN}, "unconnected": {}}
        finding = {
            "control": ["window.csv", "door.csv"],
            "recovered": list(garments),
            "transfer": transfer,
        }
        return es.weigh(case(GLASS | finding)).log10_lr

    pd.read_csv("jeans.csv")[2:].to_csv("cap.csv", index=False)
    assert lr("sleeve.csv", "cap.csv") > lr("sleeve.csv") + 1.5


def test_a_control_with_no_transfer_is_said_to_give_nothing():
    result = es.weigh(
        case(GLASS | {"control": {"AB/1": "window.csv", "AB/2": "door.csv"}}), report="r"
    )
    assert result.log10_lr == pytest.approx(es.weigh(case(GLASS)).log10_lr)
    assert "come from: AB/2" in words("r/case-7.html")
    assert "AB/2" in str(result)


def test_garments_are_one_set_and_their_order_does_not_count():
    coat = pd.read_csv("coat.csv")
    whole = es.weigh(case(GLASS)).log10_lr
    parts = es.weigh(case(GLASS | {"recovered": [coat[4:], coat[:4]]})).log10_lr
    assert parts == pytest.approx(whole)


def test_controls_that_cannot_be_told_apart_count_as_one():
    transfer = {"broke": {"window": BROKEN, "sleeve": BROKEN}, "unconnected": {}}
    coat = pd.read_csv("coat.csv")[:6]
    finding = GLASS | {
        "control": ["window.csv", "sleeve.csv"],
        "recovered": coat,
        "transfer": transfer,
    }
    both = es.weigh(case(finding), report="r").log10_lr
    assert both < es.weigh(case(GLASS | {"recovered": coat})).log10_lr + 0.5
    assert "count as one: window, sleeve" in words("r/case-7.html")


def test_the_range_holds_every_value_within_the_assumptions():
    def lr(none, mean):
        transfer = {"broke": BROKEN | {"none": none, "mean": mean}, "unconnected": {}}
        chances = {"group_probabilities": [0.6, 0.3, 0.1], "size_probabilities": [0.6, 0.3, 0.1]}
        finding = {"transfer": transfer, "background": chances | {"grounds": "Judged."}}
        return es.weigh(case(GLASS | finding | {"recovered": "sleeve.csv", "model": model}))

    model = es.load("glass.json")
    low, high = lr(
        {"value": 0.1, "low": 0.05, "high": 0.3}, {"value": 8, "low": 1.5, "high": 20}
    ).range_log10
    grid = [lr(none, mean).log10_lr for none, mean in product([0.05, 0.3], [1.5, 2, 3, 8, 20])]
    assert (low, high) == pytest.approx((min(grid), max(grid)), abs=0.005)
    assert max(grid) == grid[2], "three fragments are likeliest at a mean of three"


@pytest.mark.parametrize(
    ("low", "said"),
    [(0.8, "could be 53 to"), (0.1, "anything from “weak support”"), (0, "support either")],
)
def test_the_conclusion_says_what_the_range_crosses(low, said):
    mark = lifted(MARK, broke={"value": 0.9, "low": low, "high": 0.95}, unconnected=0.01)
    es.weigh(case(mark), report="r")
    conclusion = words("r/case-7.html").partition("The propositions")[0]
    assert said in conclusion
    assert "It was not validated here" in conclusion
    assert ("So the" in conclusion) == (low < 0.8)


def test_a_withheld_finding_withholds_the_sum_and_no_other():
    voice = lifted(VOICE | {"where": "case=A-19"})
    result = es.weigh(case(MARK, voice), report="r")
    assert (result.log10_lr, result.log10_likelihoods, result.range_log10) == (None, None, None)
    mark, call = result.findings
    assert (10 ** mark["log10_lr"], call["log10_lr"]) == (pytest.approx(180.1 / 2.99), None)
    assert call["withheld"] == es.apply("voice.json", "cases.csv").withheld[2].split()
    page = words("r/case-7.html")
    assert all(text in page for text in ("case as a whole", "about 200 times", "about 60 times"))
    assert "All the findings together" not in page


@pytest.mark.renders
def test_three_propositions_have_a_path_and_every_pair(here):
    transfer = {"broke": BROKEN, "near": BROKEN | {"none": 0.6, "mean": 2}, "away": {}}
    findings = GLASS | {"transfer": transfer, "name": "<b>$Glass$"}, stated("B", 50, 1, 1, 0)
    es.weigh(case(*findings, propositions=THREE), report="r")
    page = words("r/case-7.html")
    assert all(f"Proposition {a} against proposition {b}" in page for a, b in ("12", "13", "23"))
    assert "1. <b>$Glass$" in page
    drawn = {path.stem.removeprefix("case-7-") for path in here.glob("r/figures/*.svg")}
    assert drawn == {"path", "sensitivity", "survey-1", "items-1", "tippett-1"}
    es.weigh(case(MARK), report="r", force=True)
    assert [path.name for path in here.glob("r/figures/*")] == ["case-7-sensitivity.svg"]


def test_the_whole_report_follows_the_language():
    es.weigh(EXAMPLE | {"language": "de"}, report="r")
    page = words("r/case-Simulated-1.html")
    assert not any(text in page for text in ("The evidence", "support", "Finding", "validation."))


def test_a_report_can_be_one_document(cli):
    cli("weigh", "case.toml", "--report=out.html")
    assert "Finding 1" in words("out.html")
    assert "exists" in cli("weigh", "case.toml", "--report=out.html", status=2).stderr
    assert "several" in cli("apply", "voice.json", "cases.csv", "--report=x.docx", status=2).stderr
    assert not Path("x.docx").exists()
    assert "input" in cli("weigh", "case.toml", "--bundle=coat.csv", "--force", status=2).stderr


SHARED = {
    "a control": (GLASS, GLASS | {"recovered": "jeans.csv"}),
    "a copy": (
        GLASS,
        lifted({"model": "glass.json", "control": "door.csv", "recovered": "copy.csv"}),
    ),
    "a row": (lifted(VOICE), lifted(VOICE)),
    "a recording": [
        lifted(VOICE | {"data": "recordings.csv", "where": ["questioned=Q1", f"known=K{k}"]})
        for k in "12"
    ],
    "a named item": (GLASS, MARK | {"items": ["cd/7"]}),
    "a report": (MARK, MARK),
    "a search": (GLASS, {"nothing_found": True, "transfer": GLASS["transfer"]}),
}


@pytest.mark.parametrize("shared", SHARED)
def test_findings_that_share_anything_are_refused(shared):
    pd.read_csv("coat.csv")[::-1].to_csv("copy.csv", sep=";", index=False)
    first, second = SHARED[shared]
    with refused("finding 2: it shares .* not independent"):
        es.weigh(case(first, second | {"name": "Other"}))


def transfer(**broke):
    return GLASS | {"transfer": {"broke": {"AB/1": broke}, "unconnected": {}}}


def background(**entries):
    return GLASS | {"background": {"grounds": "A survey."} | entries}


FAULTS = {
    "finding 1: there is no key 'modle'. Did you mean": case(without(GLASS, "model") | {"modle": "x"}),
    "there is no key 'findings'. Did you mean 'finding'": {"findings": [MARK]},
    "no entry 'reqest' in .case.": case(MARK) | {"case": {"reqest": "x"}},
    "case.independent: this is missing": case(GLASS, MARK) | {"case": {}},
    "version 1; found '2'": case(MARK, version=2),
    "2 to 12 propositions": case(MARK, propositions={"broke": "he did"}),
    "finding 2, name: this is missing": case(GLASS, without(MARK, "name")),
    "either by given, or by transfer": case(VOICE),
    "given: this needs the court's propositions": case(MARK, propositions={}),
    "the proposition 'unconnected' has no entry": case(GLASS | {"transfer": {"broke": BROKEN}}),
    "there is no proposition 'brok'": case(lifted(MARK, brok=1, unconnected=0)),
    "given.broke: a chance is from 0 to 1; found 90": case(lifted(MARK, broke=90, unconnected=0)),
    "given.broke: this must be a number; found '0,9'": case(lifted(MARK, broke="0,9", unconnected=0)),
    "not within its range": case(lifted(MARK, broke={"value": 1, "low": 0, "high": 0.5}, unconnected=0)),
    "broke.high: this is missing": case(lifted(MARK, broke={"value": 1, "low": 0}, unconnected=0)),
    "finding 1, grounds: this is missing": case(without(MARK, "grounds")),
    "stated_by: this is missing": case(without(MARK, "stated_by")),
    "not its logarithm": case(MARK | {"lr": -2}),
    "must be a number; found 'nan'": case(MARK | {"lr": float("nan")}),
    "model: this does not go with lr": case(MARK | {"model": "voice.json"}),
    "given.broke: these chances sum to 0.9": case(lifted(VOICE, broke={"target": 0.9}, unconnected=0)),
    "the classes are": case(lifted(VOICE, broke={"ash": 1}, unconnected=0)),
    "of one case, but cases.csv has": case(lifted(without(VOICE, "where"))),
    "holds 3 cases": case(lifted(without(VOICE, "where"))) | {"case": {}},
    "several results": case(
        lifted(without(GLASS, "transfer", "background") | {"recovered": ["coat.csv", "jeans.csv"]})
    ),
    "the model takes scores": case(VOICE | {"transfer": GLASS["transfer"]}),
    "there is no control 'AB/2'. Did you mean 'AB/1'": case(
        GLASS | {"transfer": {"broke": {"AB/2": BROKEN}, "unconnected": {}}}
    ),
    'transfer.broke."AB/1".mean: this is missing': case(transfer(none=0.1, grounds="x")),
    "is at least 1": case(transfer(none=0.1, mean=0.5, grounds="x")),
    "probabilities: these chances sum to 1.1": case(transfer(probabilities=[0.5, 0.6], grounds="x")),
    "no proposition has any transfer": case(GLASS | {"transfer": {"broke": {}, "unconnected": {}}}),
    "nothing was found, to which this gives no chance": case(
        {"nothing_found": True, "transfer": {"broke": BROKEN | {"none": 0}, "unconnected": {}}}
    ),
    "background: this is missing": case(without(GLASS, "background")),
    "survey found nothing": case(background(groups={0: 50}, sizes={1: 3, 2: 1})),
    "form 2 groups, to which the background gives no chance": case(
        background(group_probabilities=[0.5, 0.5], sizes={1: 3, 2: 1})
    ),
    "a group of 3, to which": case(background(groups={0: 5, 1: 1}, size_probabilities=[0.5, 0.5])),
    "hold 3 rows in common": case(GLASS | {"recovered": ["coat.csv", "sleeve.csv"]}),
    "how many people had no group": case(background(groups={1: 5, 2: 1}, sizes={1: 3, 2: 1})),
    "the files hold 9 fragments": case(GLASS | {"fragments_found": 14}),
    "some of its rows were left out": case(GLASS | {"where": "fragment!=F9"}),
    "report: a case file names no output": case(GLASS | {"report": "x"}),
    "interval: this must be true or false": case(GLASS | {"interval": "yes"}),
    "control.1: this must be the name of a file": case(GLASS | {"control": [3]}),
    "finding 1: Cannot read .*lost.csv": case(GLASS | {"recovered": "lost.csv"}),
}  # fmt: skip


@pytest.mark.parametrize("said", FAULTS)
def test_a_fault_is_named_with_its_place(said):
    with refused(said):
        es.weigh(FAULTS[said])


def test_no_value_of_the_wrong_shape_gives_a_traceback():
    def places(entry):
        for key, value in entry.items():
            yield entry, key
            if isinstance(value, dict):
                yield from places(value)

    top = tomllib.loads(break_in_case())
    top["finding"] = top["finding"][1:]
    top["finding"].append(without(GLASS, "recovered", "relevance") | {"nothing_found": True})
    for entry, key in [p for table in (top, *top["finding"]) for p in places(table)]:
        before = entry[key]
        for wrong in ("x", -1, [[1]], {"a": {}}, True, float("inf")):
            entry[key] = wrong
            try:
                es.weigh(top)
            except es.InputError as error:
                assert error.cause
        entry[key] = before
