"""Every format gives the same table, and typed cells keep their values."""

import bz2
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlwt

import evidstat as es
from support import by_class, llr_frame, quiet, read, refused, saved

pytestmark = quiet
FRAME = llr_frame()
CSV = FRAME.to_csv(index=False).encode()
ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def xlsx(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def xls(rows):
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("scores")
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            is_error = str(cell).startswith("#N")
            (sheet.row(r).set_cell_error if is_error else sheet.row(r).write)(c, cell)
    book.save(content)
    return content.getvalue()


FORMATS = {
    "bzip2": lambda: bz2.compress(CSV),
    "two gzip members": lambda: gzip.compress(CSV[:99]) + gzip.compress(CSV[99:]),
    "zip from a Mac": lambda: zipped(**{"a/": "", "a/s.csv": CSV, "__MACOSX/a/._s.csv": "x"}),
    "zipped workbook": lambda: zipped(book=xlsx(ROWS)),
    "xls": lambda: xls([["Results"], [], *ROWS]),
    "JSON Lines": lambda: "// made by hand\n" + FRAME.to_json(orient="records", lines=True),
    "JSON Lines with a list": lambda: (
        FRAME.assign(pair=[["a", "b"]] * 200).to_json(orient="records", lines=True).encode("utf-16")
    ),
    "Parquet with a list": lambda: FRAME.assign(v=[[1.5], [2.5]] * 100, b=b"\xff").to_parquet(),
    "an accent at the end": lambda: CSV + b"\n" * 300_000 + "# été\n".encode("cp1252"),
    "Ctrl-Z": lambda: CSV + b"\x1a",
}


@pytest.mark.parametrize("name", FORMATS)
def test_the_same_trials(here, name):
    trials = read(saved(FORMATS[name]()))
    assert trials.scores.ravel().tolist() == FRAME.score.tolist()
    assert np.array(trials.classes)[trials.codes].tolist() == FRAME.label.tolist()


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
def test_frames_with_columns_of_any_type(kind):
    frame = kind(FRAME.assign(v=[[1.5], [2.5]] * 100, day=pd.Timestamp("2020-01-01")))
    assert es.evaluate(frame, bootstrap=0).cllr == pytest.approx(es.metrics.cllr(*by_class(FRAME)))
    with pytest.raises(es.InputError, match=r"column 'v'.* is not a number"):
        es.evaluate(frame, score="v")


@pytest.mark.parametrize("book", [xlsx, xls])
def test_typed_cells_keep_their_values(here, book):
    rows = [ROWS[0], [1.234, "SS"], ["2,5", "SS"], [-1e-7, "DS"], ["1.234", "DS"]]
    assert read(saved(book(rows)), decimal=",").scores.ravel().tolist() == [1.234, 2.5, -1e-7, 1234]
    assert read(saved(book([*rows[:4], [3, "DS"]]))).scores[1] == 2.5


@pytest.mark.parametrize("book", [xlsx, xls])
def test_an_error_cell_is_not_missing(here, book):
    saved(book([*ROWS[:3], ["#NUM!", "target"], *ROWS[3:]]))
    with pytest.raises(es.InputError, match="row 4, column 'score': '#NUM!' is not a number"):
        read("s.csv", drop_missing=True)


@pytest.mark.parametrize(
    "write",
    [
        lambda file: FRAME.to_feather(file),
        lambda file: file.write(gzip.compress(b"SQLite format 3\0" + bytes(range(256)))),
    ],
)
def test_other_formats_are_refused_with_the_list(here, write):
    with Path("s").open("wb") as file:
        write(file)
    with pytest.raises(es.InputError, match=r"nor a table format .* JSON Lines, xlsx, xls"):
        read("s")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped(a=CSV, b=CSV), "must hold one table, and holds 'a', 'b'"),
        (bz2.compress(CSV)[:-20], "damaged bz2"),
        ('{"score": 1.5, "label": "SS"}\n\n{"score": 1.5,\n', "line 3: this is not one whole JSON"),
        ('{"score": 1.5, "label": "SS"}\n{"label": "DS"}\n', "line 2, column 'score'"),
    ],
    ids=["two tables in a zip", "cut bzip2", "cut JSON", "missing JSON key"],
)
def test_damage_is_named(here, content, message):
    with refused(message):
        read(saved(content))


@pytest.mark.parametrize("name", ["é", "s€x", "−1", "话者", "Müller"])
@pytest.mark.parametrize("rows", [2, 100])
def test_valid_utf_8_is_never_taken_for_another_encoding(here, name, rows):
    text = "score,label\n" + f"-1.5,{name}\n2.5,other\n" * rows
    assert name in read(saved(text), label="label", target="other").classes


@pytest.mark.parametrize("ids", ["s{}", "#{}", "# {}"])
@pytest.mark.parametrize("header", [True, False])
def test_comments_and_ids_that_start_with_a_hash(here, ids, header):
    frame = FRAME.set_axis([ids.format(k) for k in range(200)]).rename_axis("id")
    lines = frame.to_csv(header=header).splitlines()
    comments = [] if " " in ids else ["# s3,-500,target", '## a "quote']
    trials = read(saved("\n".join([*lines[:50], *comments, *lines[50:]])))
    assert trials.scores.ravel().tolist() == FRAME.score.tolist()
    assert any("2 comment lines" in n.text for n in trials.notices) == bool(comments)


@pytest.mark.parametrize(
    "write",
    [
        lambda s: s.rename("x").set_axis(s.index.astype(str)).to_csv(quoting=2),
        lambda s: s.rename("x").to_csv(sep=";", decimal=","),
        lambda s: s.rename("x").rename(index=str).to_csv(sep=" ", index_label=False, quoting=2),
        lambda s: s.rename(None).to_csv(),
    ],
    ids=["write.csv", "write.csv2", "write.table", "pandas"],
)
def test_a_vector_with_its_row_names(here, write):
    t, n = (saved(write(FRAME.score[FRAME.label == c]), c) for c in ("target", "nontarget"))
    found = read(None, targets=t, nontargets=n).scores.ravel().tolist()
    assert found == np.concatenate(by_class(FRAME)).tolist()
