"""A container gives the table of its CSV twin, or is refused for the true cause, in little memory."""

import io
import json
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import rdata
import scipy.sparse
from scipy.io import savemat

import evidstat as es
from evidstat.io.formats.source import TableSource
from evidstat.io.reading import Parsing
from support import read, saved

R = Path(__file__).parent / "r"


def cells(source):
    """Each column as numbers if it can be, and else as text."""
    columns = {}
    for column in TableSource(source, Parsing()).whole():
        texts = ["" if text in ("NA", "nan") else text for text in column.text().to_pylist()]
        try:
            columns[column.name] = [float(text) if text else None for text in texts]
        except ValueError:
            columns[column.name] = [{"TRUE": "true", "FALSE": "false"}.get(t, t) for t in texts]
    return columns


def random_frame(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(3, 30)
    kinds = {
        "score": lambda: rng.normal(size=rows) * 10.0 ** rng.integers(-9, 9),
        "gaps": lambda: np.where(np.arange(rows) % 3 == 1, np.nan, rng.normal(size=rows)),
        "count": lambda: rng.integers(-100, 100, rows).astype(rng.choice(["i1", "i2", "i4"])),
        "label": lambda: pd.Categorical(rng.choice(["same", "other"], rows), ["same", "other"]),
        "town": lambda: rng.choice(["Zürich", "Ås", "北京", "s 1"], rows).astype(object),
    }
    return pd.DataFrame({name: kinds[name]() for name in rng.permutation(list(kinds))[:3].tolist()})


def arrays(frame):
    return {n: c.to_numpy() if c.dtype.kind in "if" else c.to_numpy(str) for n, c in frame.items()}


def hdf5_values(column):
    if column.dtype == "category":
        codes = {name: code for code, name in enumerate(column.cat.categories)}
        return column.cat.codes.to_numpy().view(h5py.enum_dtype(codes, "i1"))
    is_number = column.dtype.kind in "if"
    return column.to_numpy() if is_number else np.array(column.tolist(), h5py.string_dtype())


def to_hdf5(frame, file):
    with h5py.File(file, "w") as opened:
        for name, column in frame.items():
            opened.create_dataset(name, data=hdf5_values(column), chunks=(2,))


def to_hdf5_records(frame, file):
    columns = {name: hdf5_values(column) for name, column in frame.items()}
    records = np.empty(len(frame), [(name, values.dtype) for name, values in columns.items()])
    for name, values in columns.items():
        records[name] = values
    with h5py.File(file, "w") as opened:
        opened["trials"] = records


def to_matlab_73(variables, file):
    """As MathWorks lays it out: transposed, with each cell in #refs#."""

    def write(group, name, value):
        if isinstance(value, tuple):
            node, attributes = group.create_dataset(name, data=value[0]), value[1]
        elif isinstance(value, str):
            codes = np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None]
            node, attributes = group.create_dataset(name, data=codes), {"class": "char"}
        elif value.dtype.kind in "OU":
            links = [write(refs, str(len(refs)), cell).ref for cell in value.tolist()]
            node = group.create_dataset(name, data=np.array([links], h5py.ref_dtype))
            attributes = {"class": "cell"}
        else:
            node, attributes = group.create_dataset(name, data=value[None]), {"class": "double"}
        for key, text in attributes.items():
            node.attrs[f"MATLAB_{key}"] = np.bytes_(text) if key == "class" else text
        return node

    with h5py.File(file, "w", userblock_size=512) as opened:
        refs = opened.create_group("#refs#")
        for name, value in variables.items():
            write(opened, name, value)
    with Path(file).open("r+b") as opened:
        opened.write(b"MATLAB 7.3 MAT-file")


def to_structures(frame, file):
    records = np.empty(len(frame), [(name, object) for name in frame])
    for name, column in frame.items():
        records[name] = column.astype(object)
    savemat(file, {"trials": records}, appendmat=False)


def to_cells(frame, file):
    table = np.array([list(frame), *frame.astype(object).to_numpy()], dtype=object)
    savemat(file, {"table": table}, appendmat=False)


def to_rds(frame, file):
    plain = {"count": "i4", "town": object}
    rdata.write_rds(file, frame.astype({name: plain[name] for name in frame if name in plain}))


def to_npz(frame, file):
    with Path(file).open("wb") as opened:
        np.savez(opened, **arrays(frame))


WRITERS = {
    "npz": to_npz,
    "hdf5": to_hdf5,
    "hdf5 records": to_hdf5_records,
    "matlab": lambda frame, file: savemat(
        file, arrays(frame), appendmat=False, do_compression=True
    ),
    "matlab structures": to_structures,
    "matlab cells": to_cells,
    "matlab 7.3": lambda frame, file: to_matlab_73(arrays(frame), file),
    "rds": to_rds,
    "json": lambda frame, file: saved(json.dumps(frame.to_dict("list")), file),
    "parquet": lambda frame, file: frame.to_parquet(file),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_any_table_is_its_csv_twin(here, kind):
    for seed in range(8):
        frame = random_frame(seed)
        frame.to_csv("twin.csv", index=False)
        WRITERS[kind](frame, "stored")
        assert cells("stored") == cells("twin.csv"), seed


@pytest.mark.parametrize("twin", sorted(R.glob("*.csv")), ids=lambda path: path.stem)
def test_what_r_saved_is_what_r_writes_as_csv(twin):
    assert cells(twin.with_suffix(".rds")) == cells(twin)


def test_a_workspace_is_read_past_its_functions():
    assert cells(R / "workspace.rda") == cells(f"{R / 'workspace.rda'}#d")
    assert list(cells(R / "workspace.rda")) == ["score", "label"]


def test_an_enum_keeps_its_classes(here):
    with h5py.File("f.h5", "w") as file:
        file["truth"] = np.array(
            [0, 0, 1, 1, 1], h5py.enum_dtype({"mated": 0, "nonmated": 1}, "i1")
        )
        file["value"] = [2.5, 3.5, -1.5, -2.5, 0.5]
    assert read("f.h5").counts == {"mated": 2, "non-mated": 3}


def test_dates_and_durations_are_never_numbers(here):
    days = np.arange("2024-02-27", "2024-03-02", dtype="datetime64[D]")
    np.savez("f.npz", day=days, wait=days - days[0], time=days + np.timedelta64(90, "m"))
    assert [column[3] for column in cells("f.npz").values()] == [
        "2024-03-01",
        "3 days, 0:00:00",
        "2024-03-01 01:30:00",
    ]


def test_the_row_names_of_a_data_frame_are_kept():
    frame = pd.DataFrame({"case": ["A-1", "B-2"], "score": [0.5, 1.5]})
    assert (
        cells(frame.set_index("case")) == cells(frame) == cells(frame.set_index("case", drop=False))
    )
    assert cells(frame.set_index("case").rename_axis(None))["V1"] == ["A-1", "B-2"]


def test_a_long_row_is_one_column(here):
    savemat("f.mat", {"scores": np.arange(20_000.0)[None]})
    assert len(cells("f.mat")["V1"]) == 20_000


SCORES = np.arange(6.0)


def element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


def matlab_5(kind, shape, *rest, name=b"x"):
    """One array of a class, laid out as in MathWorks' MAT-File Format."""
    dimensions = element(5, struct.pack("<2i", *shape)) if shape else b""
    flags = element(6, struct.pack("<II", kind, 0))
    return element(14, flags + dimensions + element(1, name) + b"".join(rest))


def after_scores(*elements):
    savemat(opened := io.BytesIO(), {"scores": SCORES})
    return saved(opened.getvalue() + b"".join(elements), "f.mat")


def matlab_string():
    numbers = matlab_5(
        13, (6, 1), element(6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)), name=b""
    )
    return after_scores(matlab_5(17, None, element(1, b"MCOS"), element(1, b"string"), numbers))


def matlab_73(**variables):
    to_matlab_73(variables, "f.mat")
    return "f.mat"


def matlab(**variables):
    savemat("f.mat", variables)
    return "f.mat"


def hdf5(attributes=(), **settings):
    with h5py.File("f.h5", "w") as file:
        file.create_dataset("x", **settings).attrs.update(attributes)
    return "f.h5"


def half_written():
    with h5py.File("f.h5", "w") as file:
        file.create_dataset("x", (100,), float, chunks=(10,))[:50] = 1.5
    return "f.h5"


def npy(kind, shape):
    with Path("f.npy").open("wb") as file:
        header = {"descr": kind, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    return "f.npy"


def npz_with_one_name_twice():
    np.save(member := io.BytesIO(), SCORES)
    with zipfile.ZipFile("f.npz", "w") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("x.npy", member.getvalue())
        archive.writestr("x.npy", member.getvalue())
    return "f.npz"


def long_text_in_parquet():
    text = pa.DictionaryArray.from_arrays(np.zeros(10**5, "i4"), ["a" * 10**5])
    pyarrow.parquet.write_table(pa.table({"x": text}), "f.parquet", store_schema=False)
    return "f.parquet"


OBJECT = np.array([[0xDD000000, 2, 1, 1, 1, 1]], "u4"), {"class": "table", "object_decode": 3}
EMPTY = np.zeros(2, "u8"), {"class": "double", "empty": 1}
REFUSED = {
    "'x'.*MATLAB object.*writetable.*FILE#scores": matlab_string,
    "'t'.*MATLAB object": lambda: matlab_73(scores=SCORES, t=OBJECT),
    "'non'.*empty": lambda: matlab_73(tar=SCORES, non=EMPTY),
    "'spoof'.*empty": lambda: matlab(tar=SCORES, non=SCORES, spoof=[]),
    "sparse.*full": lambda: matlab(x=scipy.sparse.eye(3)),
    "complex": lambda: matlab(x=SCORES + 1j),
    "never written": half_written,
    "scale_factor": lambda: hdf5({"scale_factor": 0.01}, data=SCORES),
    "other files": lambda: hdf5(shape=(6,), dtype=float, external=[("other", 0, 48)]),
    "not UTF-8": lambda: hdf5(data=np.array([b"Z\xfcrich", b"Bern"])),
    "unequal length": lambda: hdf5(data=np.array([SCORES, SCORES[:2]], h5py.vlen_dtype(float))),
    "2 objects called 'x'": npz_with_one_name_twice,
    "name 'a' twice": lambda: saved('{"a": [1, 2], "b": [0, 1], "a": [3, 4]}', "f.json"),
    "line 2.*name 'a' twice": lambda: saved('{"a": 1}\n{"a": 1, "a": 2}\n', "f.jsonl"),
    "2 objects called 'a'": lambda: R / "refused-two-parts.rds",
    "more than one column called 'score'": lambda: R / "refused-two-columns.rds",
    "column 'extra'.*'yearmon'": lambda: R / "refused-class.rds",
    "'dist'.*as.matrix": lambda: R / "refused-dist.rds",
    "3 dimensions": lambda: R / "refused-cube.rds",
    "RAW.*saveRDS": lambda: R / "refused-raw.rds",
    "it is empty": lambda: R / "refused-empty.rds",
    "do not make one table": lambda: R / "refused-order.rds",
    "'helper'.*a function": lambda: f"{R / 'workspace.rda'}#helper",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_sound_file_is_refused_for_the_true_cause(here, cause):
    with pytest.raises(es.InputError, match=cause) as refusal:
        cells(REFUSED[cause]())
    assert "damaged" not in str(refusal.value)


NO_FIELDS = element(5, struct.pack("<i", 1)), element(1, b"")
TINY = {
    "chunks": lambda: hdf5(shape=(3 * 10**6,), dtype="i1", chunks=(1,)),
    "fill value": lambda: hdf5(shape=(10**5,), dtype=h5py.string_dtype(), fillvalue="a" * 20_000),
    "cells": lambda: after_scores(matlab_5(1, (20_000, 20_000))),
    "inner cells": lambda: after_scores(matlab_5(1, (1, 1), matlab_5(1, (9000, 9000), name=b""))),
    "structures": lambda: after_scores(matlab_5(2, (20_000, 20_000), *NO_FIELDS)),
    "blanks": lambda: after_scores(matlab_5(4, (30_000, 30_000), element(16, b""))),
    "empty text": lambda: npy("|S0", (10**9,)),
    "keys": lambda: saved(json.dumps([{f"k{n}": 1} for n in range(9000)]), "f.json"),
    "parquet": long_text_in_parquet,
    **{path.stem: (lambda path=path: path) for path in sorted(R.glob("large-*"))},
}


@pytest.mark.parametrize("kind", TINY)
def test_a_tiny_file_cannot_take_much_memory(here, kind):
    file = TINY[kind]()
    tracemalloc.start()
    try:
        with pytest.raises(es.InputError, match="past the limit"):
            cells(file)
        assert tracemalloc.get_traced_memory()[1] < 200 << 20
    finally:
        tracemalloc.stop()


def test_a_long_text_in_many_cells_of_a_workbook_meets_the_limits(here):
    book, text = openpyxl.Workbook(), "a" * 30_000
    for _ in range(1500):
        book.active.append([text])
    book.save("f.xlsx")
    with pytest.raises(es.InputError, match="past the limit"):
        cells("f.xlsx")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_wide_text_table_reserves_little_address_space(here):
    np.savetxt("f.csv", np.random.default_rng(0).normal(size=(300, 3000)), "%.4f", ",")
    script = (
        "from evidstat.io.formats.source import TableSource, Parsing;"
        "assert len(TableSource('f.csv', Parsing()).whole()) == 300;"
        "print(open('/proc/self/status').read().split('VmPeak:')[1].split()[0])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 4 << 20  # in KiB
