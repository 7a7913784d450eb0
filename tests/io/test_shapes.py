"""Matrices, keys with no ids or no labels, lookups, and headers that are hard to find."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from numpy.testing import assert_allclose

import evidstat as es
from support import blobs, by_class, codes_of, llr_frame, quiet, read, refused, saved

pytestmark = quiet
RNG = np.random.default_rng(0)
IDS = [f"r{k}" for k in range(12)]
SPEAKER = np.arange(12) // 3
SQUARE = (RNG.normal(size=(12, 12)) + 2 * np.eye(12)).round(4)
SYMMETRIC = SQUARE + SQUARE.T + 3 * (SPEAKER[:, None] == SPEAKER)
ROW, COLUMN = np.triu_indices(12, 1)
PLAIN = llr_frame()


def matrix_file(values, rows=IDS, columns=IDS, **options):
    return saved(pd.DataFrame(values, rows, columns).to_csv(**options), "m.csv")


def assert_has(trials, targets, nontargets):
    for code, expected in enumerate((targets, nontargets)):
        assert_allclose(np.sort(trials.scores[trials.codes == code, 0]), np.sort(expected))


@pytest.mark.parametrize("ids", [IDS, list(range(101, 113))], ids=["text", "numbers"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"index_label": "probe"},
        {"sep": ";", "decimal": ","},
        {"index_label": False, "sep": " "},
    ],
)
def test_equal_ids_of_a_matrix_are_its_targets(here, ids, options):
    order = RNG.permutation(12)[:9]
    trials, is_target = (
        read(matrix_file(SQUARE[order], np.array(ids)[order], ids, **options)),
        np.eye(12, dtype=bool)[order],
    )
    assert_has(trials, SQUARE[order][is_target], SQUARE[order][~is_target])
    assert (trials.roles.sources, trials.roles.scores) == (("row", "column"), ("score",))


def test_a_matrix_may_be_a_data_frame_a_workbook_or_a_bare_square(here):
    frame = pd.DataFrame(SQUARE, IDS, IDS)
    frame.to_excel("m.xlsx")
    np.save("m.npy", SQUARE)
    for trials in read(frame), read("m.xlsx"), read("m.npy", layout="matrix"):
        assert_has(trials, SQUARE.diagonal(), SQUARE[~np.eye(12, dtype=bool)])


def keys():
    is_same = SPEAKER[ROW] == SPEAKER[COLUMN]
    pairs = pd.DataFrame({"a": np.array(IDS)[ROW], "b": np.array(IDS)[COLUMN]})
    yield {"key": pairs.assign(label=is_same)}
    yield {"key": pairs[is_same][["b", "a"]]}
    yield {"key": pd.DataFrame({"file": IDS, "who": SPEAKER})}
    yield {"lookup": pd.DataFrame({"file": IDS, "speaker": SPEAKER, "room": "hall"})}


@pytest.mark.parametrize("half", [np.ones((12, 12)), np.tri(12), np.tri(12, k=-1).T])
@pytest.mark.parametrize("options", [*keys(), {}])
def test_a_symmetric_matrix_counts_each_pair_once(here, half, options):
    ids = IDS if options else [f"s{speaker}" for speaker in SPEAKER]
    trials = read(matrix_file(np.where(half, SYMMETRIC, np.nan), ids, ids), **options)
    is_same = SPEAKER[ROW] == SPEAKER[COLUMN]
    assert_has(trials, SYMMETRIC[ROW, COLUMN][is_same], SYMMETRIC[ROW, COLUMN][~is_same])
    assert len(trials.roles.sources) == 2


def test_a_symmetric_matrix_with_nothing_to_mark_its_targets_asks_for_a_key(here):
    with refused("--key"):
        read(matrix_file(SYMMETRIC))


def test_a_key_gives_the_targets_of_a_matrix_whose_edges_differ(here):
    probes = [f"q{k}" for k in range(12)]
    trials = read(matrix_file(SQUARE, probes), key=pd.DataFrame({"probe": probes, "mate": IDS}))
    assert_has(trials, SQUARE.diagonal(), SQUARE[~np.eye(12, dtype=bool)])
    assert trials.roles.sources == ("row", "column")


def test_class_scores_are_no_matrix():
    _, codes, logs = blobs()
    frame = pd.DataFrame(logs, columns=list("abc"))
    frame.insert(0, "kind", np.array(list("abc"))[codes])
    assert read(frame).classes == ("a", "b", "c")


def test_a_key_may_list_only_the_true_pairs():
    scores = pd.DataFrame(
        {
            "enrol": np.repeat(IDS, 12),
            "test": np.tile([f"q{k}" for k in range(12)], 12),
            "score": SQUARE.ravel(),
        }
    )
    key = scores[np.eye(12, dtype=bool).ravel()][["test", "enrol"]]
    assert_has(read(scores, key=key), SQUARE.diagonal(), SQUARE[~np.eye(12, dtype=bool)])
    with pytest.raises(es.InputError, match="no score"):
        read(scores[1:], key=key)


@pytest.mark.parametrize(("ours", "theirs"), [([], []), (["id"], []), ([], ["id"])])
def test_files_with_no_ids_in_common_join_by_order(ours, theirs):
    frame = PLAIN.assign(id=[f"u{k}" for k in range(200)])
    trials = read(frame[[*ours, "score"]], key=frame[[*theirs, "label"]])
    assert_has(trials, *by_class(PLAIN))
    assert "joined-by-order" in codes_of(trials)
    with pytest.raises(es.InputError, match="200 and 199 rows"):
        read(frame[[*ours, "score"]], key=frame[[*theirs, "label"]][1:])


def test_a_lookup_adds_columns_and_changes_no_role():
    people = pd.DataFrame(
        {"speaker": IDS, "sex": ["f", "m"] * 6, "height": RNG.normal(170, 9, 12)}
    )[::-1]
    frame = PLAIN.rename(columns={"score": "x"}).assign(speaker=np.resize(IDS, 200))
    assert read(frame, lookup=people).roles.scores == ("x",)
    assert_has(read(frame, lookup=people, where="sex=f"), *by_class(PLAIN[::2]))
    both = frame.rename(columns={"speaker": "enrol"}).assign(test=np.resize(IDS[:7], 200))
    assert read(both, lookup=people, by="enrol.sex:test.sex").roles.by == ("enrol.sex:test.sex",)
    assert "lookup-incomplete" in codes_of(read(frame, lookup=people[1:]), "warning")
    for wrong, said in (
        (pd.concat([people, people[:1]]), "occurs again"),
        (people[["sex", "height"]], "no column"),
    ):
        with pytest.raises(es.InputError, match=said):
            read(frame, lookup=wrong)


def test_a_score_of_each_utterance_is_fused_and_applied(here):
    frame = PLAIN.assign(utterance=[f"u{k % 50}" for k in range(200)])
    others = pd.DataFrame({"utterance": frame.utterance[:50], "cm_score": RNG.normal(size=50)})
    es.calibrate(
        frame,
        lookup=[others[:20], others[20:]],
        source=False,
        methods="lda",
        bootstrap=0,
        save="m.json",
    )
    expected = es.apply("m.json", frame.merge(others, how="left")).log10_lr
    assert_allclose(es.apply("m.json", frame, lookup=others).log10_lr, expected)


def test_r_leaves_the_row_names_without_a_heading(here):
    frame = PLAIN.set_axis(range(1, 201)).rename(columns={"score": "U", "label": "samesource"})
    assert_has(read(saved(frame.to_csv(index_label=False))), *by_class(PLAIN))


@pytest.mark.parametrize("rows", [4, 200])
def test_a_line_may_break_inside_quotes(here, rows):
    frame = llr_frame(rows // 2, rows // 2).assign(**{"a note\n(free)": "left\nright, up"})
    trials = read(saved(frame.to_csv(index=False)))
    assert_has(trials, *by_class(frame))
    assert trials.where(1).line == 5


def test_what_a_workbook_hides_is_counted(here):
    rows = [["score", "label", "extra"], *([*row, "x"] for row in PLAIN.to_numpy().tolist())]
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    sheet = old.add_sheet("trials")
    for n, row in enumerate(rows):
        new.active.append(row)
        for place, cell in enumerate(row):
            sheet.write(n, place, cell)
    for row in 3, 4, 900:
        new.active.row_dimensions[row].hidden = sheet.row(row - 1).hidden = True
    new.active.column_dimensions["C"].hidden = sheet.col(2).hidden = True
    new.create_sheet("old").sheet_state, old.add_sheet("old").visibility = "hidden", 1
    new.save("s.xlsx"), old.save("s.xls")
    for file in "s.xlsx", "s.xls":
        said = " ".join(notice.text for notice in read(file).notices)
        assert "2 hidden rows and 1 hidden column ('extra')" in said
        assert "1 hidden sheet: 'old'" in said


def test_a_fault_in_a_matrix_is_placed_and_a_total_is_refused():
    frame = pd.DataFrame(SQUARE, IDS, IDS)
    with pytest.raises(es.InputError, match="row 3, column 'r5'"):
        read(frame.assign(r5=frame.r5.mask(frame.index == "r2")))
    with pytest.raises(es.InputError, match="'Total' marks a summary"):
        read(frame.assign(Total=frame.sum(axis=1)))


def test_labels_as_numpy_saves_them(here):
    np.savetxt("s.txt", np.column_stack([PLAIN.label == "target", PLAIN.score]))
    assert_has(read("s.txt"), *by_class(PLAIN))


def test_fillers_and_self_comparisons_are_no_trials(here):
    ids, is_same = [f"s{speaker}" for speaker in SPEAKER], SPEAKER[ROW] == SPEAKER[COLUMN]
    halves = SYMMETRIC[ROW, COLUMN][is_same], SYMMETRIC[ROW, COLUMN][~is_same]
    assert_has(read(matrix_file(np.triu(SYMMETRIC, 1), ids, ids)), *halves)
    lower = np.where(np.tri(12, k=-1), SYMMETRIC, np.nan)
    assert_has(read(matrix_file(lower[1:, :-1], ids[1:], ids[:-1])), *halves)
    mangled = pd.read_csv(
        matrix_file(SYMMETRIC, SPEAKER + 100, SPEAKER + 100), index_col=0
    ).add_prefix("X")
    assert_has(read(saved(mangled.to_csv())), *halves)

    uneven = (SYMMETRIC + np.tri(12) / 100) * (1 - np.eye(12))
    assert read(matrix_file(uneven, ids, ids)).counts == {"same": 24, "different": 108}
    for options in list(keys())[1:]:
        assert list(read(matrix_file(uneven), **options).counts.values()) == [24, 108]


def test_a_column_beside_a_matrix_is_named():
    frame = pd.DataFrame(SQUARE, IDS, IDS).assign(quality=0.5)
    assert "matrix-stray-column" in codes_of(read(frame), "warning")
    assert len(read(frame, ignore="quality").codes) == 144


def test_true_pairs_under_any_headings_and_in_one_order_only(here):
    scores = pd.DataFrame({"p": np.repeat(IDS, 12), "q": np.tile(IDS, 12), "score": SQUARE.ravel()})
    key = saved(pd.DataFrame({"p": IDS[:6], "q": IDS[6:]}).to_csv(index=False))
    assert "pairs-reversed" in codes_of(read(scores, key=key), "warning")


def test_a_lookup_may_have_other_columns_that_are_unique():
    people = pd.DataFrame({"name": [f"n{k}" for k in range(12)], "sex": ["f", "m"] * 6, "who": IDS})
    assert (
        len(read(PLAIN.assign(speaker=np.resize(IDS, 200)), lookup=people, where="sex=f").codes)
        == 100
    )
