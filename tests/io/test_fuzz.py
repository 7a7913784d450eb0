"""Random dialects read back unchanged, and random damage gives an InputError or the right rows.

Set EVIDSTAT_EXAMPLES for a longer run.
"""

import contextlib
import csv
import gzip
import io
import re

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from evidstat import InputError
from evidstat.io.reader import read_trials
from evidstat.io.reading import Reading
from support import llr_frame

MANY = settings(max_examples=5 * settings.default.max_examples)


@MANY
@example(
    scores=[0.0] * 4,
    ids=["s;7;x"],
    delimiter=",",
    decimal=".",
    quoting=0,
    ending="\n",
    encoding="utf-8",
    title="",
    order=[0, 2, 1],
    packed=False,
)
@given(
    scores=st.lists(st.floats(-1e9, 1e9), min_size=4, max_size=30),
    ids=st.lists(
        st.text('aé€7 ,;"', min_size=1, max_size=5).map("s{}x".format), min_size=1, max_size=4
    ),
    delimiter=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]),
    title=st.sampled_from(["", "Results\n", "Lab 4, March\n\n", "# note\n"]),
    order=st.permutations(range(3)),
    packed=st.booleans(),
)
def test_dialects(
    tmp_path, scores, ids, delimiter, decimal, quoting, ending, encoding, title, order, packed
):
    scores = [0.25, *scores]
    labels, ids = np.resize(["SS", "DS"], len(scores)), np.resize(ids, len(scores))
    rows = [
        ("score", "label", "speaker"),
        *zip((repr(s).replace(".", decimal) for s in scores), labels, ids, strict=True),
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows([row[k] for k in order] for row in rows)
    content = (title + text.getvalue()).encode(encoding)
    (tmp_path / "s").write_bytes(gzip.compress(content) if packed else content)
    trials = read_trials(tmp_path / "s", Reading(source=("speaker",)))
    assert trials.scores[:, 0].tolist() == scores
    assert np.array(trials.classes)[trials.codes].tolist() == labels.tolist()
    assert trials.source_ids.take(trials.sources.a).to_pylist() == ids.tolist()


def samples():
    frame = llr_frame(4, 4).assign(model=list("aabbccdd"), test=list("uvuvuvuv"))
    book = io.BytesIO()
    frame.to_excel(book, index=False)
    text = frame.to_csv(index=False).encode()
    bare = frame[["model", "test", "score"]].to_csv(sep=" ", header=False, index=False).encode()
    key = frame[["model", "test", "label"]].to_csv(sep=" ", header=False, index=False).encode()
    return [
        text,
        text.replace(b",", b";").replace(b".", b","),
        bare,
        key,
        gzip.compress(text),
        frame.to_parquet(),
        book.getvalue(),
    ]


SAMPLES = samples()
PIECES = [
    b"",
    b",",
    b";",
    b" ",
    b"\t",
    b"\n",
    b"\r",
    b'"',
    b"#",
    b"1",
    b"-",
    b".",
    b"e9",
    b"nan",
    b"inf",
    b"\xff",
    b"label",
    b"\xd9\xa3",
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(PIECES) | st.binary(max_size=3)),
    max_size=5,
)


def damaged(content, changes):
    for place, length, piece in changes:
        at = int(place * len(content))
        content = (
            content[:at]
            + piece
            + content[at + (length if length > 20 else len(piece) * (length % 2)) :]
        )
    return content


@MANY
@given(
    st.builds(damaged, st.sampled_from(SAMPLES), edits)
    | st.lists(st.sampled_from(PIECES)).map(b"".join),
    st.none() | st.builds(damaged, st.sampled_from(SAMPLES[:4]), edits),
    st.booleans(),
)
def test_damage(tmp_path, content, key, drop):
    (tmp_path / "s").write_bytes(content)
    (tmp_path / "k").write_bytes(key or b"")
    with contextlib.suppress(InputError):
        trials = read_trials(
            tmp_path / "s", Reading(drop_missing=drop, key=tmp_path / "k" if key else None)
        )
        assert not np.isnan(trials.scores).any()
        assert len(trials.scores) == len(trials.codes) == trials.lines.count


TRUTH = llr_frame(15, 15).assign(utterance=[f"u{k}" for k in range(30)])


@MANY
@given(
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", ".")]),
    st.booleans(),
    st.permutations(list(TRUTH)),
    st.integers(0, len(TRUTH) - 1),
    edits,
)
def test_a_damaged_line_spoils_no_other(tmp_path, marks, header, order, row, changes):
    """Every line that was left alone is read, with its own score, label and line number."""
    text = TRUTH[order].to_csv(index=False, header=header, sep=marks[0], decimal=marks[1])
    lines = text.encode().splitlines()
    lines[row + header] = re.sub(rb"[\r\n]", b"", damaged(lines[row + header], changes))
    (tmp_path / "s").write_bytes(b"\n".join(lines))
    try:
        trials = read_trials(tmp_path / "s", Reading())
    except InputError:
        assert changes
        return
    assert len(trials.roles.scores) == 1
    labels = np.array(trials.classes)[trials.codes]
    numbers = trials.lines[np.arange(len(labels))] - 1 - header
    found = dict(zip(numbers, zip(trials.scores[:, 0], labels, strict=True), strict=True))
    expected = dict(enumerate(zip(TRUTH.score, TRUTH.label, strict=True)))
    if found.pop(row, None) is None:  # then the line is blank, or the user is told
        assert trials.notices or not lines[row + header].strip(b' \t,;|"')
    del expected[row]
    assert found == expected
