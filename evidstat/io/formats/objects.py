"""One table from the named objects in a file."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import note
from evidstat.io import vocabulary as known
from evidstat.io.formats.containers import Entry, Reader, SizeCheck
from evidstat.io.formats.typed import frame_table
from evidstat.io.limits import Limits
from evidstat.io.table import Table

if TYPE_CHECKING:
    import pandas as pd


def object_table(
    reader: Reader, content: bytes, file: str, name: str | None, check: SizeCheck, limits: Limits
) -> Table:
    """The objects that `name` chooses, with commas between them; or else all, if they make one table."""
    try:
        entries = [
            entry for entry in reader(content, check) if np.prod(entry.shape, dtype=float) > 1
        ]
        chosen = _chosen(entries, file, name)
        check(sum(entry.size for entry in chosen))
        width = sum(min(entry.shape[1:], default=1) for entry in chosen)
        limits.check("columns", width, f"{file} has {width} columns")
        frames = {entry.path: _as_frame(entry.load(), entry.path, file) for entry in chosen}
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own
        cure = "Copy it again, or export the table as CSV."
        raise InputError(
            f"{file} is damaged, or holds what cannot be read ({error}).", cure
        ) from None
    if len(frames) == 1:
        return frame_table(next(iter(frames.values())), file)
    groups = {path.rpartition("/")[0] for path in frames}
    is_chosen = len(groups) == 1 or "," in (
        name or ""
    )  # so that no group's labels meet another's scores
    frame = _joined(frames, may_stack=name is not None or groups != {""}) if is_chosen else None
    if frame is None:
        raise _not_one_table(chosen, file, "holds several objects that do not make one table")
    return frame_table(frame, file).noting(
        note("objects-joined", f"Read {listed(frames)} of {file} as one table.")
    )


def _chosen(entries: Sequence[Entry], file: str, name: str | None) -> list[Entry]:
    """A name is that of an object, or of a list or a group, with or without those that it is in."""
    if not entries:
        raise InputError(f"{file} holds no array and no data frame.", "Check the file.")
    found = [] if name is not None else list(entries)
    for part in name.replace("$", "/").split(",") if name is not None else ():
        path = f"/{part.strip().strip('/')}/"
        matching = [entry for entry in entries if f"/{entry.path}/".startswith(path)]
        matching = matching or [entry for entry in entries if path in f"/{entry.path}/"]
        if len({f"/{entry.path}/".partition(path)[0] for entry in matching}) != 1:
            raise _not_one_table(entries, file, f"names no one object by {quoted(part)}")
        found += matching
    return found


def _not_one_table(entries: Sequence[Entry], file: str, fault: str) -> InputError:
    shapes = [f"{entry.path} ({' × '.join(map(str, entry.shape))})" for entry in entries]
    first = entries[0].path
    if len({entry.path.rpartition("/")[0] for entry in entries}) > 1:
        first = first.rpartition("/")[0] or first
    cure = f"Choose as in FILE#{first}, with commas between any further columns."
    return InputError(f"{file} {fault}. It has {listed(shapes, 20)}.", cure)


def _as_frame(value: Any, path: str, file: str) -> "pd.DataFrame":
    """Columns that have no names of their own are called ""."""
    import pandas as pd

    if len([size for size in value.shape if size > 1]) > 2:
        cause = f"{quoted(path)} in {file} has {len(value.shape)} dimensions, and a table has two."
        raise InputError(cause, "Save it with a row for each trial.")
    if hasattr(value, "coords") and len(value.shape) == 2:  # an R matrix with names along its edges
        value = value.to_pandas()
        return (
            value
            if value.columns.dtype.kind != "i"
            else value.set_axis([""] * value.shape[1], axis=1)
        )
    if isinstance(value, pd.DataFrame):
        return value
    if not isinstance(value, pd.Categorical | np.ma.MaskedArray):
        value = np.asarray(value).squeeze()
        value = value.astype(value.dtype.newbyteorder("="))
    frame = pd.DataFrame(value)
    frame = frame.apply(
        lambda cells: cells.str.decode("utf-8") if isinstance(cells.iloc[0], bytes) else cells
    )
    has_names = getattr(value.dtype, "names", None)
    return frame if has_names else frame.set_axis([""] * frame.shape[1], axis=1)


def _joined(frames: Mapping[str, "pd.DataFrame"], may_stack: bool) -> "pd.DataFrame | None":
    """Scores that are named after their classes go end to end, and so do the like data frames of a list.

    Arrays of one length go side by side.
    """
    import pandas as pd

    names = [path.rpartition("/")[2] for path in frames]
    first, *_ = parts = list(frames.values())
    are_alike = all(part.columns.equals(first.columns) for part in parts)
    are_arrays = not any(first.columns)
    classes = [_class_in(name) for name in names]
    if are_alike and are_arrays and all(classes) and len(set(classes)) == len(parts):
        headings = ["score"] if first.shape[1] == 1 else list(first.columns)
        labelled = zip(parts, classes, strict=True)
        return pd.concat(
            [part.set_axis(headings, axis=1).assign(label=c) for part, c in labelled],
            ignore_index=True,
        )
    if are_alike and not are_arrays and may_stack and "part" not in first:
        return pd.concat(
            [part.assign(part=n) for part, n in zip(parts, names, strict=True)], ignore_index=True
        )
    if len({len(part) for part in parts}) > 1 or any(any(part.columns) for part in parts):
        return None
    names = names if len(set(names)) == len(names) else list(frames)
    columns = [
        part.set_axis(
            [f"{n}.{k + 1}" for k in range(part.shape[1])] if part.shape[1] > 1 else [n], axis=1
        )
        for part, n in zip(parts, names, strict=True)
    ]
    return pd.concat([part.reset_index(drop=True) for part in columns], axis=1)


def _class_in(name: str) -> str | None:
    """The class that a name such as genuine or impostor_scores gives."""
    words = [word for word in known.words(name) if not known.is_score_name(word)]
    return known.spelling("".join(words)) if words and not known.is_whole(words[0]) else None
