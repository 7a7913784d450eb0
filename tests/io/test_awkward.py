"""Inputs that trip other tools, each with its right result."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evidstat import InputError, metrics
from evidstat.io.reader import read_trials
from evidstat.io.reading import Reading
from support import by_class, llr_frame, saved

FRAME = llr_frame()
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FAST = ("--methods", "lda,qda,logistic,pav,kde", "--folds", 2, "--bootstrap", 0)
FEW = "--bootstrap=20"


def with_line(number, text, base=CLEAN):
    lines = base.splitlines()
    lines[number - 1] = text
    return "\n".join(lines)


SAME_AS_CLEAN = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": ("Résultats €\n" + CLEAN).encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "decimal commas": EUROPEAN,
    "decimal commas and spaces": EUROPEAN.replace(";", "  "),
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "exponents": FRAME.to_csv(index=False, sep=";", decimal=",", float_format="%.6E"),
    "title": "Validation of 12 May, 2024\n\nsep=,\n" + CLEAN,
    "padded title": "Scores;\n;\n" + EUROPEAN,
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n\n,\n \n", 9),
    "padding and case": CLEAN.replace(",", " , ").upper(),
    "comments": "# made by hand\n# " + CLEAN + "# end\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "true minus signs": CLEAN.replace("-", "−"),
    "R's row names": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    "no header": CLEAN.split("\n", 1)[1],
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_same_as_the_clean_file(here, form):
    trials = read_trials(saved(SAME_AS_CLEAN[form]), Reading())
    assert trials.scores[:, 0].tolist() == FRAME.score.tolist()
    assert np.array(trials.classes)[trials.codes].tolist() == FRAME.label.tolist()


@pytest.mark.parametrize("value", ["", "NaN", "n/a", ">1E6", "1.2.3"])
@pytest.mark.parametrize("line", [2, 41])
def test_a_score_that_is_not_a_number(cli, figures, value, line):
    saved(with_line(90, f"{value},target", with_line(line, f"{value},target")))
    error = cli("evaluate", "s.csv", status=2).stderr
    assert f"s.csv, line {line}, column 'score'" in error
    assert value in error
    assert "2 such values" in error
    if value in ("", "NaN", "n/a"):
        found = figures("evaluate", "s.csv", "--drop-missing")
        assert sum(found["counts"].values()) == 198
        assert "Dropped 2 rows" in found["notes"][0]
    else:
        assert value in cli("evaluate", "s.csv", "--drop-missing", status=2).stderr


def test_a_bad_first_row_is_not_taken_for_a_header(cli):
    for row in ("n/a,target", "1.5x,target", "1.5,targte", "1.5,target,x"):
        saved(with_line(1, row, CLEAN.split("\n", 1)[1]))
        assert "line 1" in cli("evaluate", "s.csv", status=2).stderr


def test_line_numbers_are_an_editors(here, monkeypatch):
    monkeypatch.setattr("evidstat.io.formats.text.BLOCK_CHARACTERS", 600)
    remarks = np.resize(['"two\r\nlines"', "one", '"one"'], len(FRAME))
    rows = [
        f"{s},{label},{remark}" for (s, label), remark in zip(FRAME.values, remarks, strict=True)
    ]
    text = "\r\n".join(
        ["Title", "", "score,label,remark", *rows[:150], "", "  ", "oops,target,", *rows[150:]]
    )
    with pytest.raises(InputError, match=f"line {text.splitlines().index('oops,target,') + 1},"):
        read_trials(saved(text), Reading())


def test_an_unclosed_quote_swallows_nothing(cli):
    saved(with_line(150, '1.5,target,"oops', FRAME.assign(note="x").to_csv(index=False)))
    assert "line 150" in cli("evaluate", "s.csv", status=2).stderr


def test_an_ambiguous_comma(cli, figures):
    saved("score;label\n1,234;target\n2,500;target\n-1,500;nontarget\n-3;nontarget\n")
    assert (
        "'1,234' could be 1.234 or 1234. Say which with --decimal"
        in cli("evaluate", "s.csv", status=2).stderr
    )
    assert figures("evaluate", "s.csv", "--decimal", ",")["cllr"] == pytest.approx(
        metrics.cllr([1.234, 2.5], [-1.5, -3])
    )
    assert figures("evaluate", "s.csv", "--decimal", ".")["cllr"] == pytest.approx(
        metrics.cllr([1234, 2500], [-1500, -3])
    )
    for stray in ("1.234", "0.5"):
        saved(with_line(9, f"{stray};target", EUROPEAN))
        assert "line 9" in cli("evaluate", "s.csv", status=2).stderr


def test_a_missing_and_an_extra_trial_are_both_named(cli):
    error = cli("evaluate", saved("a c 1"), "--key", saved("a b target", "k"), status=2).stderr
    assert "1 trial in the key with no score in s.csv: the first is 'a b' (k, line 1)" in error
    assert "1 extra score with no key: the first is 'a c' (s.csv, line 1)" in error


SCORES = "a u 1.5\na v 2.5\nb u -1.5\nb v 0.5\n"
KEY = "a u target\na v target\nb u nontarget\nb v nontarget\n"


def test_more_scores_than_the_key_lists(figures):
    found = figures("evaluate", saved(SCORES + "c u 9.5\nc v NaN\n"), "--key", saved(KEY, "k"))
    assert found["cllr"] == pytest.approx(metrics.cllr([1.5, 2.5], [-1.5, 0.5]))
    assert "Left out 2 scores that the key does not list." in found["notes"]


@pytest.mark.parametrize(
    ("scores", "key"), [(SCORES + "a v 2.5\n", KEY), (SCORES, KEY + "a v target\n")]
)
def test_the_same_trial_twice(cli, scores, key):
    error = cli("evaluate", saved(scores), "--key", saved(key, "k"), status=2).stderr
    assert "'a v'" in error
    assert "line 2) occurs again at line 5" in error


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_line(77, "0.5,targte"), "line 77, column 'label': the label 'targte'"),
        (
            with_line(9, "0.5,targte", with_line(77, "0.5,targte")),
            "line 9, column 'label': the label 'targte'",
        ),
        (with_line(77, "0.5,"), "line 77, column 'label': the label is empty or NA"),
        (with_line(77, "0.5,target,3"), "line 77: '0.5,target,3' has 3 cells"),
        (CLEAN.replace("nontarget", "target"), "only one class, 'target'"),
        (
            with_line(5, "1,target", CLEAN.replace(",target", ",nontarget")),
            "'target' has only one trial",
        ),
        (with_line(6, "1e308,target"), "line 6, column 'score': 1e+308 is too large"),
        ("", "is empty"),
        ("score,label\n", "has no trials"),
        ("score,score,label\n1.5,2.5,SS\n", "more than one column called 'score'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0", "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-30], "damaged gzip"),
        (b"PAR1 oops", "damaged Parquet"),
        (b"PK\x03\x04 oops", "damaged zip or xlsx"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_cause(cli, content, message):
    assert message in cli("calibrate", saved(content), status=2).stderr
    assert not Path("reports").exists()


def test_distances(figures):
    FRAME.assign(score=20 - FRAME.score).to_csv("d.csv", index=False)
    turned, plain = (figures("calibrate", file, *FAST) for file in ("d.csv", saved(CLEAN)))
    assert any("Lower values of 'score' favour 'target'" in note for note in turned["notes"])
    for name, method in plain["methods"].items():
        assert turned["methods"][name]["cllr"] == pytest.approx(method["cllr"])
    assert any("look reversed" in warning for warning in figures("evaluate", "d.csv")["warnings"])
    assert not any("reversed" in warning for warning in figures("evaluate", "s.csv")["warnings"])


def test_separated_classes(cli):
    FRAME.assign(score=FRAME.score + 99 * (FRAME.label == "target")).to_csv("s.csv", index=False)
    assert "Perfectly separated" in cli("calibrate", "s.csv", "--folds=2", "--jobs=1", FEW).stderr
    assert np.isfinite(pd.read_csv("reports/s/evidence.csv").filter(like="log10_lr")).all(axis=None)


def test_a_constant_score(cli):
    llr_frame(20, 180).assign(score=0.7).to_csv("s.csv", index=False)
    assert "constant: 'score'" in cli("calibrate", "s.csv", "--folds=2", "--jobs=1", FEW).stderr
    assert np.allclose(pd.read_csv("reports/s/evidence.csv").filter(like="log10_lr"), 0)


def test_odd_columns_are_named(cli):
    FRAME.assign(score2=2 * FRAME.score, score3=np.where(FRAME.label == "target", 2.5, 0.5)).to_csv(
        "s.csv"
    )
    notes = cli("calibrate", "s.csv", "--methods", "lda,qda", "--no-report", FEW).stderr
    assert "copies or sums of other columns: 'score2'" in notes
    assert "'score3' separates the classes" in notes


def test_a_certain_and_wrong_lr(cli, figures):
    table = FRAME.assign(score=np.exp(FRAME.score)).to_csv(index=False)
    saved(with_line(30, "0,target", with_line(40, "inf,target", table)))
    found = figures("evaluate", "s.csv", "--scale", "lr")
    assert found["cllr"] == "inf"
    assert found["eer"] == pytest.approx(metrics.eer(*by_class(pd.read_csv("s.csv"))))
    assert any("s.csv, line 30" in warning for warning in found["warnings"])
    assert "Report:" in cli("evaluate", "s.csv", "--scale", "lr", FEW).stdout
    fitted = figures("calibrate", "s.csv", "--scale", "lr", *FAST)
    assert fitted["methods"]["raw"]["cllr"] == "inf"
    assert fitted["methods"]["logistic"]["cllr"] < 1


@pytest.mark.parametrize(
    ("content", "options", "limit"),
    [
        (
            lambda: "score,label\n" + "".join(f"0.5,c{k}\n" for k in range(50_000)),
            [],
            "classes=1000",
        ),
        (lambda: b"7" * (17 << 20), [], "line_bytes="),
        (
            lambda: (
                gzip.compress(b"score,label\n")
                + 99 * gzip.compress(b"0.123456789,nontarget\n" * 10**6)
            ),
            [],
            "expansion=100",
        ),
        (lambda: "a," * 30_000 + "label\n", [], "columns=10000"),
        (lambda: CLEAN, ["--limit", "file_bytes=1e3"], "file_bytes=1000"),
    ],
)
def test_limits(cli, content, options, limit):
    assert f"past the limit {limit}" in cli("evaluate", saved(content()), *options, status=2).stderr


def test_a_limit_can_be_raised(cli):
    saved("score,label\n" + "".join(f"0.5,c{k // 2}\n" for k in range(2400)))
    assert (
        "each needs a score column"
        in cli("evaluate", "s.csv", "--limit", "classes=1200", status=2).stderr
    )


@pytest.mark.parametrize("first", ["spkA", "speaker_A", "mary_trial", "LR_01.wav", "test"])
@pytest.mark.parametrize("score", ["3.5", "3"])
def test_a_first_trial_whose_id_looks_like_a_heading(here, first, score):
    rows = [f"{first},b,{score},nontarget"] + [
        f"c{k},d{k},{s},{label}" for k, (s, label) in enumerate(FRAME.values)
    ]
    assert len(read_trials(saved("\n".join(rows)), Reading()).codes) == 201


@pytest.mark.parametrize("value", ["#DIV/0!", "#N/A", "ERROR", "1.5x"])
def test_a_damaged_first_value_is_an_error(cli, value):
    files = (
        "--targets",
        saved(f"{value}\n1.5\n2.5", "t"),
        "--nontargets",
        saved("-1.5\n-2.5", "n"),
    )
    assert "t, line 1" in cli("evaluate", *files, status=2).stderr
    saved(with_line(1, f"{value},target", CLEAN))
    assert "s.csv, line 1" in cli("evaluate", "s.csv", status=2).stderr


def test_unquoted_decimal_commas_do_not_shift_the_columns(cli):
    saved("score,label\n1,5,target\n2,5,target\n-1,5,nontarget\n-2,5,nontarget")
    assert (
        "line 1: the header has 2 names, but the rows have 3"
        in cli("evaluate", "s.csv", status=2).stderr
    )


def test_probabilities_with_one_bad_row(cli):
    saved("p0,p1,label\n0.9,0.1,0\n0.8,0.2,0\n0.1,0.9,1\n0.2,0.83,1")
    assert "line 5: the scores look like probabilities" in cli("evaluate", "s.csv", status=2).stderr
    assert "0.234" in cli("evaluate", "s.csv", "--scale", "prob", "--no-report", FEW).stdout


def test_the_headers_of_two_bare_files_share_a_scale(cli, figures):
    files = ("--targets", saved("log10_lr\n1.5\n2.5", "t"), "--nontargets", saved("0.5\n-2.5", "n"))
    assert figures("evaluate", *files)["cllr"] == pytest.approx(
        metrics.cllr(*np.log(10) * np.array([[1.5, 2.5], [0.5, -2.5]]))
    )
    saved("LR\n0.5\n2.5", "n")
    assert "different scales" in cli("evaluate", *files, status=2).stderr


def test_na_is_not_a_class(cli, figures):
    saved(with_line(8, "0.5,NA", with_line(9, "0.5,NA")))
    assert "line 8" in cli("evaluate", "s.csv", status=2).stderr
    assert sum(figures("evaluate", "s.csv", "--drop-missing")["counts"].values()) == 198


def test_dotted_ids_are_joined(figures):
    key = saved("2.2 nontarget\n1.1 target\n1.2 target\n2.1 nontarget\n", "k")
    found = figures("evaluate", saved("1.1 2.5\n1.2 1.5\n2.1 -1.5\n2.2 -2.5"), "--key", key)
    assert found["input"]["scores"] == ["V2"]
    assert found["cllr"] == pytest.approx(metrics.cllr([2.5, 1.5], [-1.5, -2.5]))
