"""A laboratory's layout reads as its tidy twin does, and an error offers the option that fits."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evidstat as es
from support import (
    amounts_frame,
    blob_frame,
    by_class,
    codes_of,
    followed,
    grades,
    llr_frame,
    quiet,
    read,
    refused,
    saved,
    speaker_trials,
)

pytestmark = [quiet, pytest.mark.usefixtures("here")]
TRIALS, AMOUNTS = llr_frame(), amounts_frame(20, 3)
QUICK = {"methods": "normal", "folds": 3, "bootstrap": 0}


def cost(data, **options):
    return es.compare(data, **QUICK, **options).methods["normal"].performance["cllr"]


def same_trials(found, expected):
    assert found.counts == expected.counts
    assert_allclose(np.sort(found.scores, axis=0), np.sort(expected.scores, axis=0))


def offered(command, data, **options):
    with pytest.raises(es.InputError) as error:
        command(data, **options)
    return error.value.message


def written(rows, kind):
    """Rows of any lengths, as a workbook or as the text that Excel saves of it."""
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save("t.xlsx")
        return "t.xlsx"
    width = max(map(len, rows)) if kind == "padded" else 0
    return saved(
        "".join(",".join(map(str, [*row, *[""] * (width - len(row))])) + "\n" for row in rows)
    )


KINDS = pytest.mark.parametrize("kind", ["xlsx", "padded", "ragged"])
TITLES = [
    ["Score summary of the 2026 trial", "", "Operator: KL"],
    ["Datum", "01.03.2026"],
    ["Year", 2026],
    [],
]
FOOTNOTES = [[], ["* below the limit of quantitation"], ["Source:", "annual report"]]


@KINDS
@pytest.mark.parametrize("titles", [[], TITLES])
@pytest.mark.parametrize(
    "below", [[], FOOTNOTES, [["All values were corrected for the drift of the laser"]]]
)
def test_titles_units_and_footnotes_are_no_rows(kind, titles, below):
    rows = [["Scheibe", "K", "L", "M"], ["", "ppm", "ppm", "wt%"], *AMOUNTS.to_numpy().tolist()]
    result = es.compare(written([*titles, *rows, *below], kind), **QUICK)
    assert result.run.roles.features == ("K (ppm)", "L (ppm)", "M (wt%)")
    assert result.methods["normal"].performance["cllr"] == pytest.approx(cost(AMOUNTS))


@KINDS
def test_headings_are_found_in_a_table_of_unknown_words(kind):
    said = np.where(TRIALS.score > 0, "Stimmt überein", "Weicht ab")
    rows = [
        [f"B{k % 12}x", truth, word]
        for k, (truth, word) in enumerate(zip(TRIALS.label.str[::-1], said, strict=True))
    ]
    file = written([["Ringversuch 2026"], [], ["Gutachter", "Wahrheit", "Befund"], *rows], kind)
    assert es.inspect(file, label="Wahrheit").to_dict()["counts"] == {
        "tegrat": 60,
        "tegratnon": 140,
    }
    assert (
        sum(es.inspect(written(rows, kind), label="V2", score="V3").to_dict()["counts"].values())
        == 200
    )


@pytest.mark.parametrize("headings", [[1700.5, 1650.25, 1600.0], [400, 410, 420], [0, 1, 2]])
def test_headings_may_be_numbers(headings):
    small = AMOUNTS.assign(**(AMOUNTS[["K", "L", "M"]] / 100))
    file = written([["Ink", *headings], *small.to_numpy().tolist()], "ragged")
    assert cost(file) == pytest.approx(cost(small))


@pytest.mark.parametrize("last", ["g19", "g19,", "g19,could not be measured at all,,"])
def test_a_faulty_last_row_is_no_footnote(last):
    with refused("line 62"):
        cost(saved(AMOUNTS.to_csv(index=False) + last))


def test_a_dash_is_the_unit_of_a_score():
    heading, rest = TRIALS.to_csv(index=False).split("\n", 1)
    same_trials(read(saved(f"{heading}\n-,\n{rest}")), read(TRIALS))


def test_the_line_of_the_headings_can_be_stated():
    preamble = "".join(f"setting {k},{k}.5,on\n" for k in range(400))
    file = saved(preamble + TRIALS.to_csv(index=False))
    assert "`--header`" in offered(read, file)
    same_trials(read(file, header=401), read(TRIALS))
    with refused("'score' is not a number"):
        read(saved(TRIALS.to_csv(index=False)), header="none")
    for header, match in (0, "from 1, or none"), (999, "ends before line 999"):
        with refused(match):
            read(file, header=header)


def test_a_key_is_not_cut_at_its_blanks():
    ids = [f"C{k}" for k in range(200)]
    key = pd.DataFrame(
        {
            "Pair": ids,
            "Known origin": TRIALS.label.map({"target": "Same gun", "nontarget": "Different gun"}),
        }
    )
    found = read(TRIALS[["score"]].assign(Pair=ids), key=saved(key[::-1].to_csv(index=False)))
    assert found.counts == {"Same gun": 60, "Different gun": 140}


@KINDS
def test_an_id_may_be_written_once_for_its_rows(kind):
    once = AMOUNTS.assign(item=AMOUNTS.item.mask(AMOUNTS.item.duplicated(), ""))
    assert cost(written([list(once), *once.to_numpy().tolist()], kind)) == pytest.approx(
        cost(AMOUNTS)
    )


def test_merged_cells_count_in_any_column():
    frame = AMOUNTS[["K", "item", "L", "M"]]
    book = openpyxl.load_workbook(written([list(frame), *frame.to_numpy().tolist()], "xlsx"))
    for top in range(2, 62, 3):
        book.active.merge_cells(f"B{top}:B{top + 2}")
    book.save("t.xlsx")
    assert cost("t.xlsx") == pytest.approx(cost(AMOUNTS))


def test_a_case_must_agree_in_its_units():
    with_units = AMOUNTS.rename(columns={"K": "K (µg/g)", "L": "L (%)"})
    cost(with_units, save="m.json")

    def weighed(**names):
        frame = AMOUNTS.rename(columns=names)
        return es.apply("m.json", control=frame[:2], recovered=frame[2:3]).raw_log10_lr[0]

    assert weighed() == weighed(K="K [ug/g]", L="L (%)", M="M (ppm)")
    for names in {"K": "K (wt%)"}, {"L": "L (‰)"}:
        with refused("the units differ"):
            weighed(**names)


def test_samples_in_columns():
    frame = blob_frame(2, 3, 20).set_axis([f"S{k}" for k in range(40)])
    file = saved(frame.drop(columns="kind").T.to_csv(sep="\t", index_label="#OTU ID"))
    key = frame.kind.rename_axis("sample").reset_index()
    assert "`--transpose`" in offered(read, file, key=key)
    same_trials(read(file, key=key, transpose=True), read(frame))
    file = saved(frame.T.to_csv())
    assert "`--transpose`" in offered(read, file)
    same_trials(read(file, transpose=True), read(frame))
    with refused("column 3, row 'f1': 'x' is not a number"):
        read(
            saved(frame.astype(object).assign(f1=[1, "x", *frame.f1[2:]]).T.to_csv()),
            transpose=True,
        )


def test_a_model_transposes_a_case_that_needs_it():
    file = saved(AMOUNTS.set_index("item").T.to_csv(index_label="item"))
    assert "`--transpose`" in offered(cost, file)
    assert cost(file, transpose=True, save="m.json") == pytest.approx(cost(AMOUNTS))
    rows = AMOUNTS.set_index("item")
    down = es.apply("m.json", control=saved(rows[:2].T.to_csv(), "c.csv"), recovered=rows[2:3])
    assert (
        down.raw_log10_lr[0]
        == es.apply("m.json", control=rows[:2], recovered=rows[2:3]).raw_log10_lr[0]
    )


def long(frame):
    frame = frame.assign(run=frame.groupby("item").cumcount() + 1)
    melted = frame.melt(["item", "run"], var_name="Stoff", value_name="Area")
    return melted.assign(
        unit=melted.Stoff.map({"K": "a", "L": "a", "M": "b"}), rt=np.arange(len(melted)) / 7
    )


def test_a_long_table_is_pivoted_and_so_are_its_cases():
    table = long(AMOUNTS).drop(columns="rt")
    cure = followed(offered(cost, table, save="m.json"))
    assert cost(table, **cure, save="m.json") == pytest.approx(cost(AMOUNTS))
    for other in long(AMOUNTS), table.drop(columns="run"):
        assert cost(other, **cure) == pytest.approx(cost(AMOUNTS))
    items = {"control": AMOUNTS[:2], "recovered": AMOUNTS[2:3]}
    wide = es.apply("m.json", **items).raw_log10_lr[0]
    assert (
        es.apply("m.json", **{role: long(rows) for role, rows in items.items()}).raw_log10_lr[0]
        == wide
    )
    with refused("column 'K': the value is empty"):
        cost(table[1:], **cure)
    with refused("There are 3 values for 'g0 [LM]'"):
        cost(table.drop(columns="run")[1:], **cure)


def test_a_long_table_keeps_its_units_and_is_not_parted_by_a_clock():
    table = long(AMOUNTS).assign(unit="ppm", clock=[f"9:{k % 59:02}" for k in range(180)])
    for options in {"ignore": "clock"}, {"save": "m.json"}:
        assert cost(table, pivot="Stoff=Area", **options) == pytest.approx(cost(AMOUNTS))
    with refused("the units differ"):
        es.apply(
            "m.json", control=long(AMOUNTS[:2]), recovered=long(AMOUNTS[2:3]).assign(unit="ppb")
        )
    with refused("several units"):
        cost(table.assign(unit=["ppb", *table.unit[1:]]), pivot="Stoff=Area")


@KINDS
def test_summary_figures_below_a_table_are_no_rows(kind):
    below = [[], *(["Mean", 1.5, 2.5, 3.5], ["SD", 0.1, 0.2, 0.3], ["Max", 7.1, 7.2, 7.3])]
    file = written([list(AMOUNTS), *AMOUNTS.to_numpy().tolist(), *below], kind)
    assert cost(file) == pytest.approx(cost(AMOUNTS))


def test_a_case_may_have_units_over_one_row_and_a_mean_in_one_file():
    cost(AMOUNTS, save="m.json")
    items = {"control": AMOUNTS[:2].assign(rep=["1", "2"]), "recovered": AMOUNTS[2:3]}
    expected = es.apply("m.json", **items).raw_log10_lr[0]
    one = written([list(AMOUNTS), ["", "ppm", "ppm", "ppm"], AMOUNTS.iloc[2].tolist()], "ragged")
    assert es.apply("m.json", **items | {"recovered": one}).raw_log10_lr[0] == expected
    items["recovered"] = AMOUNTS.iloc[[2, 2]].assign(rep=["1", "Mean"])
    cure = followed(offered(es.apply, "m.json", **items))
    assert es.apply("m.json", **items, **cure).raw_log10_lr[0] == expected
    with refused("never holds 'Maen'"):
        es.apply("m.json", **items | {"recovered": AMOUNTS[2:3]}, where="rep!=Maen")


def test_all_the_sheets_of_a_workbook():
    with pd.ExcelWriter("t.xlsx") as book:
        for row, (item, *values) in enumerate(AMOUNTS.to_numpy()):
            sheet = pd.DataFrame({"Compound": list("KLM"), "Area": values})
            sheet.iloc[:, :: 1 if row % 2 else -1].to_excel(
                book, sheet_name=f"{item}_{row}", index=False
            )
    assert 'as "t.xlsx#*"' in offered(cost, "t.xlsx")
    pivot = followed(offered(cost, "t.xlsx#*", save="m.json"))
    split = followed(offered(cost, "t.xlsx#*", **pivot))
    assert cost("t.xlsx#*", **pivot, **split) == pytest.approx(cost(AMOUNTS))
    book = openpyxl.load_workbook("t.xlsx")
    book["g1_3"]["B3"] = "lost"
    book.save("t.xlsx")
    with refused("t.xlsx#g1_3, row 3"):
        cost("t.xlsx#*", **pivot, **split)
    book["g1_3"]["B1"] = "Height"
    book.save("t.xlsx")
    with refused("the same headings"):
        cost("t.xlsx#*")


def test_one_column_for_both_sources_is_split():
    trials = speaker_trials()
    frame = trials[["score", "label"]].assign(
        duo="s" + trials.a.astype(str) + "~s" + trials.b.astype(str)
    )
    cure = followed(offered(es.calibrate, frame, source="duo", save="m.json"))
    for stated in {}, {"source": "duo"}:
        assert read(frame, **cure, **stated).sources.count == 30
    for split, match in (
        ("duo=;", "no value has ';'"),
        ("trio=~", "no column 'trio'"),
        ("duo", "and = first"),
    ):
        with refused(match):
            read(frame, split=split)


def all_pairs(noise=0.0):
    """Every ordered pair of four scans of each of eight guns, and the true scores of the different scans."""
    rng, gun = np.random.default_rng(0), np.arange(32) // 4
    x = rng.normal(size=(8, 5))[gun] + rng.normal(size=(32, 5))
    scores, (a, b) = np.corrcoef(x), np.indices((32, 32)).reshape(2, -1)
    names = np.array([f"gun{g} scan{k}" for k, g in enumerate(gun)])
    noisy = (scores + noise * rng.normal(size=(32, 32)) * (1 - np.eye(32))).round(6)
    frame = pd.DataFrame({"left": names[a], "right": names[b], "score": noisy[a, b]})
    truth = frame.assign(label=np.where(gun[a] == gun[b], "same", "different"))
    return frame, pd.DataFrame({"scan": names, "barrel": [f"b{g}" for g in gun]}), truth, a, b


def test_items_are_never_compared_with_themselves():
    frame, key, truth, a, b = all_pairs()
    expected = read(truth[a < b])
    advice = offered(read, frame)
    assert "left=right" not in advice
    same_trials(read(frame, **followed(advice.partition("Or if")[2])), expected)
    same_trials(read(frame, key=key), expected)
    same_trials(read(frame, lookup=key, label="left.barrel=right.barrel"), expected)
    frame, key, truth, a, b = all_pairs(noise=0.02)
    same_trials(read(frame, key=key), read(truth[a != b]))
    with refused("compares an item with itself"):
        read(frame, label="left=right")


def test_self_comparisons_under_given_labels_are_a_doubt():
    *_, truth, a, b = all_pairs(noise=0.02)
    quick = {"methods": "lda", "bootstrap": 0, "source": False, "save": "m.json"}
    stop = offered(es.calibrate, truth, **quick)
    result = es.calibrate(truth, **quick, **followed(stop[stop.index("self-comparisons") :]))
    same_trials(result.trials, read(truth[a != b]))
    assert es.load("m.json").frozen_.scope.clauses == ()


@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_a_matrix_is_symmetric_to_within_its_precision(kind):
    rng, ids = np.random.default_rng(0), [f"s{k // 2}" for k in range(20)]
    x = rng.normal(size=(20, 6))
    scores = (x @ x.T).astype(kind)
    scores = np.where(
        np.tri(20) * rng.integers(2, size=(20, 20)), np.nextafter(scores, kind(99)), scores
    )
    assert read(saved(pd.DataFrame(scores, ids, ids).to_csv())).counts == {
        "same": 10,
        "different": 180,
    }


def test_an_empty_cell_may_mean_something_and_a_model_remembers_that():
    peaks = blob_frame(3, 4).round(3)[["kind", "f1", "f2", "f3", "f4"]]
    zeros = peaks.assign(**peaks.drop(columns="kind").clip(lower=0))
    file = saved(zeros.replace(0.0, np.nan).rename(columns={"kind": ""}).to_csv(index=False))
    cure = followed(offered(read, file))
    same_trials(read(file, **cure), read(zeros))
    es.calibrate(file, **cure, methods="lda", bootstrap=0, save="m.json")
    assert_allclose(
        es.apply("m.json", file).filter(like="ilr"), es.apply("m.json", zeros).filter(like="ilr")
    )
    with refused("the label is empty"):
        read(TRIALS.assign(label=[None, *(TRIALS.label[1:] == "target") * 1]), blank=0)


def test_an_empty_conclusion_may_be_a_category():
    said = pd.cut(TRIALS.score, [-99, -1, 1, 99], labels=["no", "", "yes indeed"]).astype(str)
    frame = pd.DataFrame({"label": TRIALS.label, "conclusion": said})
    for blank in followed(offered(es.calibrate, frame))["blank"], {"conclusion": "No value"}:
        table = es.calibrate(frame, blank=blank, bootstrap=0).counts.table_
        assert table.loc["No value"].sum() == (said == "").sum()


@pytest.mark.parametrize(
    ("headings", "options"),
    [
        (["Related", "Unrelated"], {}),
        (["genuine_scores", "impostor_scores"], {}),
        (["Sibling", "Cousin"], {"target": "Sibling"}),
    ],
)
def test_a_column_for_each_class(headings, options):
    columns = dict(zip(headings, map(pd.Series, by_class(TRIALS)), strict=True))
    file = saved(pd.DataFrame(columns).iloc[:, ::-1].to_csv(index=False))
    result = es.evaluate(file, scale="ln", bootstrap=0, **options)
    assert result.cllr == pytest.approx(es.metrics.cllr(*by_class(TRIALS)))
    assert not options or "`--target Sibling`" in offered(read, file)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"run": TRIALS.to_dict("list"), "version": [2]}),
        json.dumps(TRIALS.to_dict("list") | {"threshold": 0.5}, indent=2),
        TRIALS.to_json(orient="records", indent=1),
        TRIALS.to_json(),
        TRIALS.rename("t{}".format).to_json(orient="index"),
        json.dumps({"study": "one", "results": TRIALS.to_dict("records")}),
        json.dumps(dict(zip(["target", "nontarget"], map(list, by_class(TRIALS)), strict=True))),
    ],
    ids=["nested", "arrays", "records", "pandas", "by id", "results", "by class"],
)
def test_a_json_document_is_a_table(text):
    same_trials(read(saved(text, "s.json")), read(TRIALS))


def test_compare_takes_a_key_or_a_lookup():
    paths = [f"img/{row}.png" for row in range(60)]
    values, expected = AMOUNTS.drop(columns="item"), pytest.approx(cost(AMOUNTS))
    key = pd.DataFrame({"who": AMOUNTS.item, "path": paths})
    bare = (
        saved(values.to_csv(header=False, index=False)),
        saved(key.to_csv(header=False, index=False), "k.csv"),
    )
    assert "`--key`" in offered(cost, bare[0])
    assert cost(bare[0], key=bare[1]) == expected
    assert len(read(bare[0], key=bare[1]).classes) == 20
    for option in "key", "lookup":
        assert cost(values.assign(path=paths), **{option: key[::-1]}) == expected
    assert cost(values.assign(path=paths), key=key.assign(path=key.path.str[:-4])[::-1]) == expected
    with refused("No id of the key is in 'path'"):
        cost(values.assign(path=paths), key=key.assign(path="x" + key.path))
    with refused("60 and 59 rows"):
        cost(values, key=key[1:])


def test_test_arrays_are_matched_by_place():
    train, test = (blob_frame(seed=seed) for seed in (0, 1))
    np.savez("s.npz", *(a for f in (train, test) for a in (f[["f1", "f2"]], f.kind.to_numpy(str))))
    quick = {"methods": "lda", "bootstrap": 0}
    found = es.calibrate("s.npz#arr_0,arr_1", test="s.npz#arr_2,arr_3", **quick)
    assert found.tidy().cllr[0] == es.calibrate(train, test=test, **quick).tidy().cllr[0]


@pytest.mark.parametrize("name", ["participant", "Gun no.", "Examiner ID"])
def test_a_source_of_few_groups_is_known_by_its_heading(name):
    assert read(TRIALS.assign(**{name: np.arange(200) % 3})).roles.sources == (name,)
    assert read(TRIALS.assign(**{"Session no.": np.arange(200) % 3})).roles.sources == ()


def test_four_talkers_who_give_their_class_away_are_a_doubt():
    rng, talker = np.random.default_rng(3), np.arange(400) % 4
    x = 4 * rng.normal(size=(4, 6))[talker] + rng.normal(size=(400, 6))
    frame = (
        pd.DataFrame(x)
        .add_prefix("f")
        .assign(label=talker % 2, talker=np.array(list("wxyz"))[talker])
    )
    assert followed(offered(es.calibrate, frame, save="m.json")) == {"source": ["talker"]}


def test_ids_that_recur_are_a_doubt_if_their_trials_are_alike():
    rng, shoe = np.random.default_rng(0), np.arange(200) % 25
    frame = TRIALS.assign(Schuh=[f"P{k}" for k in shoe])
    assert codes_of(read(frame)) == {"ids-unused"}
    alike = frame.assign(score=frame.score + 2 * rng.normal(size=25)[shoe])
    assert followed(offered(es.calibrate, alike, save="m.json")) == {"source": ["Schuh"]}


def test_a_level_with_no_rows_is_still_a_step():
    x, y, _ = grades(300)
    frame = pd.DataFrame(x).add_prefix("f").assign(grade=y)[y != 2]
    found, stated = (es.ordinal(frame, methods="polr", order=order) for order in (None, range(5)))
    pd.testing.assert_frame_equal(found.tidy(), stated.tidy())
