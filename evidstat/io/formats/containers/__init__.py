"""Files that hold named objects: NumPy, HDF5, MATLAB, R and JSON. Nothing is unpickled, and no code is run.

One rule holds for all: a value is converted with its type and its names, or refused with the cause.
"""

from evidstat.io.formats.containers import hdf5, matlab, numpy_files, r
from evidstat.io.formats.containers.entry import Reader
from evidstat.io.formats.stored import is_npz


def reader_for(start: bytes) -> Reader | None:
    """The reader of a binary container that starts so."""
    if start.startswith(b"\x93NUMPY"):
        return numpy_files.npy_entries
    if start.startswith(b"\x89HDF"):
        return hdf5.entries
    if start.startswith(b"MATLAB 7.3"):
        return matlab.version_73_entries
    if start.startswith(b"MATLAB 5.0"):
        return matlab.version_5_entries
    if r.START.match(start):
        return r.entries
    return numpy_files.npz_entries if is_npz(start) else None
