"""The files of NumPy, HDF5, MATLAB and R, and archives."""

import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import rdata
from numpy.testing import assert_allclose
from scipy.io import savemat

import evidstat as es
from support import by_class, llr_frame, quiet, read, refused, saved

FRAME = llr_frame()
TARGETS, NONTARGETS = by_class(FRAME)
COLUMNS = {"scores": FRAME.score.to_numpy(), "labels": FRAME.label.eq("target").to_numpy(int)}
CLASSES = {"genuine": TARGETS, "impostor_scores": NONTARGETS}
CSV = FRAME.to_csv(index=False).encode()


def assert_is_the_frame(trials):
    for code, expected in enumerate((TARGETS, NONTARGETS)):
        assert_allclose(np.sort(trials.scores[trials.codes == code, 0]), np.sort(expected))


def npz(arrays):
    np.savez_compressed("f.npz", **arrays)
    return "f.npz"


def hdf5(arrays):
    with h5py.File("f.h5", "w") as file:
        for name, values in arrays.items():
            file[f"eval/{name}"] = values
    return "f.h5"


def matlab(arrays):
    savemat("f.mat", {"results": arrays}, do_compression=True)
    return "f.mat"


def new_matlab(arrays):
    with h5py.File("f.mat", "w", userblock_size=512) as file:
        for name, values in arrays.items():
            file[name] = np.atleast_2d(values)
    with Path("f.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    return "f.mat"


def rda(arrays):
    rdata.write_rda("f.rda", arrays, compression="xz")
    return "f.rda"


each_kind = pytest.mark.parametrize("write", [npz, hdf5, matlab, new_matlab, rda])


@each_kind
@pytest.mark.parametrize("arrays", [COLUMNS, CLASSES], ids=["columns", "classes"])
def test_arrays_make_one_table(here, write, arrays):
    assert_is_the_frame(read(write(arrays | {"version": np.array([1])})))


@each_kind
def test_a_name_chooses_an_object(here, write):
    file = write(COLUMNS | {"a": TARGETS, "b": NONTARGETS})
    assert_is_the_frame(read(f"{file}#scores,labels"))
    assert_is_the_frame(read(None, targets=f"{file}#a", nontargets=f"{file}#b"))
    for name, said in (file, r"several objects.*\b140\b.*FILE#"), (f"{file}#c", "no one object"):
        with pytest.raises(es.InputError, match=said):
            read(name)


@each_kind
def test_a_damaged_file_is_refused(here, write):
    content = Path(write(COLUMNS)).read_bytes()
    with pytest.raises(es.InputError, match="damaged"):
        read(saved(content[: len(content) * 2 // 3], "cut"))


def test_data_frames_and_records(here):
    frame = FRAME.assign(label=FRAME.label.astype(object).astype("category"))
    rdata.write_rds("f.rds", frame)
    records = np.rec.fromarrays(
        [FRAME.score.to_numpy(">f8"), FRAME.label.to_numpy("S9")], names="score,label"
    )
    np.save("f.npy", records)
    for file in (
        "f.rds",
        "f.npy",
        hdf5({"trials": records}),
        rda({"dev": frame, "test": frame[:9]}) + "#dev",
    ):
        assert_is_the_frame(read(file))
    with pytest.raises(es.InputError, match="several objects"):
        read("f.rda")


def test_nothing_is_unpickled(here):
    np.save("f.npy", np.array([1.5, "a", None], dtype=object))
    with pytest.raises(es.InputError, match="pickled"):
        read("f.npy")


def test_sizes_are_checked_before_an_array_is_loaded(here):
    with Path("f.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        )
    with h5py.File("f.h5", "w") as file:
        file.create_dataset("scores", (10**12,), float, chunks=(1000,))
    zeros = {"scores": np.zeros(6 * 10**6)}
    for file in "f.npy", "f.h5", npz(zeros), matlab(zeros):
        with refused("--limit"):
            read(file)


def test_archives(here):
    for name, members in ("one.tgz", ["run/s.csv"]), ("two.tar", ["run/s.csv", "README"]):
        with tarfile.open(name, "w:gz" if name.endswith("gz") else "w") as archive:
            for member in members:
                info = tarfile.TarInfo(member)
                info.size = len(CSV)
                archive.addfile(info, io.BytesIO(CSV))
    with zipfile.ZipFile("two.zip", "w") as archive:
        archive.writestr("s.csv", CSV), archive.writestr("README", "Scores")
    for file in "one.tgz", "two.tar#s.csv", "two.zip#s.csv", saved(lzma.compress(CSV), "s.xz"):
        assert_is_the_frame(read(file))
    with pytest.raises(es.InputError, match=r"two\.tar#run/s\.csv"):
        read("two.tar")


def test_real_files(data):
    folder = data / "formats"
    arrays = np.load(folder / "cartridge_fadul.npz")
    assert_allclose(read(folder / "cartridge_fadul.npz").scores[:, 0], arrays["scores"])
    assert read(folder / "ref_scores.rda").counts == {"same": 1800, "different": 1800}
    assert len(read(folder / "res.rds").codes) == 96


@quiet
def test_a_real_matrix(data):
    found = es.evaluate(data / "bssr1-face.csv.gz", bootstrap=0)
    assert any("--failure -1" in warning for warning in found.warnings)
    assert found.to_dict()["eer"] == pytest.approx(0.043207, abs=1e-6)


def test_groups_are_never_mixed(here):
    file = hdf5(
        {f"{part}/{name}": values for part in ("dev", "test") for name, values in COLUMNS.items()}
    )
    with pytest.raises(es.InputError, match="FILE#eval/dev,"):
        read(file)
    assert_is_the_frame(read(f"{file}#dev"))
