"""Fragments of several sources, and several controls and recovered items."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import evidstat as es
from evidstat.models.two_level.groupings import Groupings
from support import ROOT, amounts_frame, quiet, refused, warned, words

pytestmark = quiet
FEATURES = list("KLMNOP")
FRAME, NEW = amounts_frame(80, 6, 6), amounts_frame(12, 12, 6, seed=1)
PANES = [rows[FEATURES].reset_index(drop=True) for _, rows in NEW.groupby("item", sort=False)]
WINDOW, DOOR = PANES[0][:3], PANES[1][:3]


def exhibit(*parts):
    frame = pd.concat(parts, ignore_index=True)
    return frame.assign(fragment=[f"F{k + 1}" for k in range(len(frame))])


COAT = exhibit(PANES[2][:1], PANES[0][3:7], PANES[3][:2])
JEANS = exhibit(PANES[4][:2], PANES[1][3:4])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("fragments") / "model.json"
    es.compare(FRAME, transform="log10", methods="normal", folds=3, bootstrap=20, save=path)
    return path


def weigh(model, control=WINDOW, recovered=COAT, **options):
    return es.apply(model, control=control, recovered=recovered, **{"fragments": True} | options)


def test_the_lr_is_the_weighted_mean_of_each_groups_own(model):
    two_level, few = es.load(model).frozen_.comparer.two_level, COAT[:4]
    found, loaded = Groupings.of(two_level, np.log10(few[FEATURES].to_numpy())), es.load(model)
    for column, unbounded in (("raw_log10_lr", True), ("log10_lr", True), ("log10_lr", False)):
        each = [
            weigh(loaded, recovered=few[m], fragments=False, one_source=True, unbounded=unbounded)
            for m in found.members
        ]
        mean = logsumexp(found.log_weights + np.log(10) * pd.concat(each)[column]) / np.log(10)
        assert_allclose(weigh(loaded, recovered=few, unbounded=unbounded)[column], mean, atol=1e-5)


def test_a_mixed_item_is_weighed_as_fragments_unasked(model):
    (found,) = weigh(model, interval=True).itertuples()
    assert (found.groups, found.withheld) == ("F2 F3 F4 F5 | F6 F7 | F1", "")
    assert 1 < found.log10_lr_low <= found.log10_lr <= found.log10_lr_high
    assert "as likely to give one as two" in found.statement
    with warned("weighed as fragments"):
        unasked = weigh(model, fragments=False, interval=True)
    pd.testing.assert_frame_equal(unasked, weigh(model, interval=True))
    pooled = weigh(model, fragments=False, one_source=True)
    assert pooled.log10_lr[0] < found.log10_lr - 1
    assert "groups" not in pooled
    with refused("say the opposite"):
        weigh(model, one_source=True)


def test_an_item_of_one_source_keeps_its_plain_lr_beside_a_mixed_one(model):
    sleeve = PANES[0][3:6]
    alone, beside = (
        weigh(model, recovered=items, fragments=False, interval=True)
        for items in (sleeve, [sleeve, COAT])
    )
    columns = ["log10_lr", "log10_lr_low", "log10_lr_high", "bounded"]
    pd.testing.assert_frame_equal(beside[columns][:1], alone[columns])
    assert ["of the fragments" in text for text in beside.statement] == [False, True]
    assert beside.groups[0] == ""


@pytest.mark.parametrize("ids", [list("ABCDEF"), list("ABCABC")])
def test_a_mixed_control_is_withheld_and_its_groups_are_named(model, ids):
    control = pd.concat([WINDOW, DOOR]).assign(fragment=ids)
    (found,) = weigh(model, control, PANES[0][3:6], fragments=False).itertuples()
    assert found.withheld == "control-scattered"
    assert ("(A B C), (D E F)" if "F" in ids else "(1 2 3), (4 5 6)") in found.statement
    assert weigh(model, control, PANES[0][3:6], fragments=False, one_source=True).withheld[0] == ""


@pytest.mark.parametrize("heading", ["fragment", "Particle no.", "Sample", "ID"])
def test_rows_that_share_an_id_are_one_fragment(here, model, heading):
    spots = pd.concat([PANES[0][3:6], PANES[2][:1]]).assign(
        **{heading: list("AAAB")}, spot=[1, 2, 3, 1]
    )
    (found,) = weigh(model, recovered=spots, unbounded=True, report="out").itertuples()
    plain = weigh(model, recovered=spots[:3], fragments=False, unbounded=True)
    assert (found.groups, found.log10_lr) == (
        "A | B",
        pytest.approx(plain.log10_lr[0] - np.log10(2)),
    )
    assert "fragments: 2" in words(next(here.glob("out/*.html")))


def test_an_id_whose_rows_have_several_sources(model):
    rows = COAT[FEATURES]
    assert (
        weigh(model, recovered=rows.assign(fragment="F1"), fragments=False).withheld[0]
        == "recovered-scattered"
    )
    of_the_exhibit = weigh(model, recovered=rows.assign(sample="coat"), fragments=False)
    assert_allclose(of_the_exhibit.log10_lr, weigh(model).log10_lr)


def test_a_cosine_weighs_fragments_too(here):
    es.compare(FRAME, methods="cosine", folds=3, bootstrap=0, save="m.json")
    (found,) = weigh("m.json", fragments=False, unbounded=True).itertuples()
    plain = weigh("m.json", recovered=COAT[1:5], fragments=False, unbounded=True).log10_lr[0]
    assert found.groups.startswith("F2 F3 F4 F5 |")
    assert found.log10_lr == pytest.approx(plain + np.log10(4 / 7), abs=0.05)


@pytest.mark.parametrize("size", [7, 20])
def test_the_order_of_fragments_and_items_changes_nothing(model, size):
    coat = exhibit(COAT[FEATURES], PANES[5][:7], PANES[6][:6])[:size]
    controls, recovered = {"window": WINDOW, "door": DOOR}, {"coat": coat, "jeans": JEANS}

    def shuffled(items):
        return {name: rows.sample(frac=1, random_state=0) for name, rows in reversed(items.items())}

    first, second = (
        weigh(model, *sides).set_index(["control", "recovered"]).sort_index()
        for sides in ((controls, recovered), (shuffled(controls), shuffled(recovered)))
    )
    pd.testing.assert_frame_equal(first, second)
    assert ("were sampled" in first.statement["window", "coat"]) == (size == 20)


def test_each_pair_has_a_row_and_each_recovered_item_one_for_any_control(model):
    sides = {"window": WINDOW, "door": DOOR}, {"coat": COAT, "jeans": JEANS}
    found = weigh(model, *sides)
    assert found.control.tolist() == ["window", "door", "any"] * 2
    assert np.sign(found.log10_lr).tolist() == [1, -1, 1, -1, 1, 1]
    assert_allclose(found.log10_lr[0], weigh(model).log10_lr)
    lrs = (10 ** weigh(model, *sides, unbounded=True).log10_lr.to_numpy()).reshape(2, 3)
    assert_allclose(lrs[:, 2], lrs[:, :2].mean(axis=1))
    assert "of “jeans” have the same source as “door”" in found.statement[4]
    with refused("--prior is for one comparison"):
        weigh(model, *sides, prior=[0.5, 0.5])
    with refused("the LR must be for 'same'"):
        weigh(model, target="different")


def test_files_sheets_and_items_give_the_same_case(cli, model):
    sheets = {
        "known": pd.concat([WINDOW.assign(exhibit="window"), DOOR.assign(exhibit="door")]),
        "coat": COAT,
        "jeans": JEANS,
    }
    with pd.ExcelWriter("case.xlsx") as book:
        for name, rows in sheets.items():
            rows.to_excel(book, sheet_name=name, index=False)
    files = "--control=case.xlsx#known", "--recovered=case.xlsx#coat", "--recovered=case.xlsx#jeans"
    said = cli(
        "apply", model, *files, "--item=exhibit", "--fragments", "--out=o.csv", "--report=out"
    ).stderr
    assert "Wrote 1 case report" in said
    assert_allclose(
        pd.read_csv("o.csv").log10_lr, weigh(model, [WINDOW, DOOR], [COAT, JEANS]).log10_lr
    )
    for extra, message in (("--item=x", "no column 'x'"), (files[1], "Give each --recovered once")):
        assert message in cli("apply", model, *files, extra, status=2).stderr


def test_propositions_are_never_put_on_the_wrong_pair(model):
    controls = {"the window": WINDOW, "the door": DOOR}
    with pytest.warns(es.EvidstatWarning, match="cannot serve every pair"):
        found = weigh(model, controls, hp="they are from the window", hd="they are not")
    assert "they are" not in " ".join(found.statement)
    found = weigh(model, controls, hp="some are from {control}", hd="all are from other glass")
    assert "than if some are from the door:" in found.statement[1]
    assert "if some are from the window or the door, rather than" in found.statement[2]
    assert (
        "if they are from the window, rather than"
        in weigh(model, hp="they are from the window", hd="no").statement[0]
    )


def test_controls_that_cannot_be_told_apart_are_named(model):
    found = weigh(model, {"left": WINDOW, "right": PANES[0][9:], "door": DOOR})
    said = [
        "told apart from another by their measurements: left, right" in text
        for text in found.statement
    ]
    assert said == [True, False, False, True]
    assert "measurements: right, left" in found.statement[1]


def test_a_fragment_unlike_the_background_does_not_match(model):
    odd = PANES[7][:4] * 1000
    (found,) = weigh(model, recovered=exhibit(PANES[0][3:6], odd)).itertuples()
    assert_allclose(
        10**found.log10_lr, 3 / 7 * 10 ** weigh(model, recovered=PANES[0][3:6]).log10_lr, rtol=0.01
    )
    assert "counts as not matching. That holds for: F4, F5, F6, F7." in found.statement
    with_foreign = weigh(model, DOOR, exhibit(PANES[0][3:6], odd[:1]))
    assert with_foreign.log10_lr[0] == es.load(model).frozen_.elub_log10[0]
    assert weigh(model, recovered=exhibit(odd)).withheld[0] == "recovered-unlike"
    assert weigh(model, [WINDOW, odd]).withheld.tolist() == ["", "control-unlike", "control-unlike"]


def test_samples_are_the_fragments_where_the_validation_averaged_them(here):
    frame = FRAME.assign(part=np.tile(list("aabbcc"), 80))
    es.compare(
        frame,
        sample="part",
        transform="log10",
        methods="normal",
        folds=3,
        bootstrap=0,
        save="m.json",
    )
    recovered = pd.concat([PANES[0][4:8], PANES[2][:2]]).assign(
        part=list("ababaa"), item=list("xxxxyy")
    )
    found = weigh("m.json", PANES[0][:2].assign(part="a"), recovered)
    assert (found.groups[0], found.recovered_replicates[0]) == ("x/a x/b | y/a", 3)


def test_a_non_detect_never_excludes_on_its_own(model):
    sleeve, limit = PANES[0][3:6], 4 * WINDOW.K.mean()
    assert (
        weigh(model, recovered=sleeve.assign(K=f"<{limit}"), fragments=False).withheld[0]
        == "non-detects"
    )
    assert weigh(model, DOOR, sleeve.assign(K=f"<{limit}"), fragments=False).withheld[0] == ""
    both = weigh(model, WINDOW.assign(K="<150"), sleeve.assign(K="<150"), fragments=False)
    assert "Both items have a non-detect" in both.statement[0]


@pytest.mark.renders
def test_the_report_has_every_result_and_no_withheld_one(here, model):
    controls = {"window": WINDOW, "<b>$door$": DOOR, "roof": PANES[8][:3] * 1000}
    found = weigh(model, controls, {"coat": COAT, "jeans": JEANS}, report="out")
    (file,) = here.glob("out/*.html")
    page = words(file)
    for text in found.statement[found.withheld == ""]:
        assert text.partition(". ")[0] in page
    assert (
        page.index("coat against window")
        < page.index("All comparisons")
        < page.index("The validation Method")
    )
    assert all(text in page for text in ("must not be multiplied", "F2 F3 F4 F5", "<b>$door$"))
    assert page.count("coat against roof withheld") == 2
    assert "<b>$" not in file.read_text("utf-8")
    assert len(list(here.glob("out/figures/*-items.svg"))) == 1


def test_the_report_can_be_all_in_german(here, model):
    weigh(model, [WINDOW, DOOR], report="out", about=ROOT / "examples/about-de.toml")
    page = words(next(here.glob("out/*.html")))
    assert "am ehesten diese Gruppen" in page
    assert " the " not in page.replace("the control", "").replace("the recovered", "")


def test_the_statement_says_what_the_users_words_and_dropped_rows_would_hide(model):
    assert (
        "evidence is if some of the fragments"
        in weigh(model, hp="they match", hd="they do not").statement[0]
    )
    blank = COAT.assign(K=COAT.K.mask(COAT.index < 2))
    assert "left out" in weigh(model, recovered=blank, drop_missing=True).statement[0]


def test_a_controls_row_among_the_fragments_withholds(model):
    assert weigh(model, recovered=exhibit(PANES[2][:3], WINDOW[:1])).withheld[0] == "shared-rows"


@pytest.mark.parametrize(
    ("ids", "said"),
    [
        ({"exhibit": list("AAAABBB")}, "--item"),
        ({"case": list("AAAABBB")}, "different cases"),
    ],
)
def test_ids_that_recur_among_fragments_bring_a_warning(model, ids, said):
    with warned(said):
        weigh(model, recovered=COAT.assign(**ids))


def test_a_command_line_can_name_its_items(cli, model):
    WINDOW.to_csv("a=b.csv", index=False)
    COAT.to_csv("coat.csv", index=False)
    run = cli("apply", model, "--control=a=b.csv", "--recovered=Item #3 = AB/1=coat.csv")
    assert run.stdout.splitlines()[1].startswith("a=b.csv,Item #3 = AB/1,")
