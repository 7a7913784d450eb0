"""One table from the named objects in a file."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.notices import note
from evidstat.io import vocabulary as known
from evidstat.io.formats.containers.entry import Entry, NotConvertibleError, Reader, named
from evidstat.io.formats.typed import frame_table
from evidstat.io.limits import SizeCounter
from evidstat.io.table import Table

if TYPE_CHECKING:
    import pandas as pd


def object_table(reader: Reader, content: bytes, name: str | None, size: SizeCounter) -> Table:
    """The objects that `name` chooses, with commas between them; or else all, if they make one table."""
    file = size.file
    source = file if name is None else f"{file}#{name}"
    with _errors_about(file):
        entries = list(reader(content, size))
    chosen = _chosen(entries, file, name)
    width = sum(entry.shape[1] if entry.shape and entry.shape[1:] else 1 for entry in chosen)
    size.limits.check("columns", width, f"{file} has {width} columns")
    frames = {}
    for entry in chosen:
        others = [other.path for other in chosen if other.shape and other is not entry]
        with _errors_about(file, entry.path, others):
            if entry.shape and not all(entry.shape):
                raise NotConvertibleError("empty", "Save it again with its values.")
            frames[entry.path] = entry.load()
    if len(frames) == 1:
        return frame_table(next(iter(frames.values())), source, size)
    groups = {entry.group for entry in chosen}
    # So that no group's labels meet another's scores.
    may_join = len(groups) == 1 or "," in (name or "")
    may_stack = name is not None or groups != {""} or chosen[0].in_list
    if not may_join or (frame := _joined(frames, may_stack)) is None:
        raise _not_one_table(chosen, file, "holds several objects that do not make one table")
    return frame_table(frame, source, size).noting(
        note("objects-joined", f"Read {listed(frames)} of {file} as one table.")
    )


@contextmanager
def _errors_about(file: str, path: str = "", others: Sequence[str] = ()) -> Iterator[None]:
    place = f"{quoted(path)} in {file}" if path else file
    try:
        yield
    except (InputError, MemoryError):
        raise
    except NotConvertibleError as error:
        choice = f" Or leave it out, as in FILE#{','.join(others[:6])}." if others else ""
        raise InputError(
            f"{place} cannot be read: it is {error.what}.", error.cure + choice
        ) from None
    except UnicodeDecodeError as error:
        cause = f"{place} has text that is not {error.encoding.upper()}."
        raise InputError(cause, "Save its text as UTF-8, or export the table as CSV.") from None
    except Exception as error:  # each library has its own
        raise InputError(f"{file} is damaged ({error}).", "Copy or save it again.") from None


def _chosen(entries: Sequence[Entry], file: str, name: str | None) -> list[Entry]:
    """A name is that of an object, or of a list or a group, with or without those that it is in."""
    if not entries:
        raise InputError(f"{file} holds no array and no data frame.", "Check the file.")
    chosen = [] if name is not None else _tables_among(entries)
    for part in name.replace("$", "/").split(",") if name is not None else ():
        path = f"/{part.strip().strip('/')}/"
        matching = [entry for entry in entries if f"/{entry.path}/".startswith(path)]
        matching = matching or [entry for entry in entries if path in f"/{entry.path}/"]
        if len({f"/{entry.path}/".partition(path)[0] for entry in matching}) != 1:
            raise _not_one_table(entries, file, f"names no one object by {quoted(part)}")
        chosen += [entry for entry in _tables_among(matching) if entry not in chosen]
    path, count = Counter(entry.path for entry in chosen).most_common(1)[0]
    if count > 1:
        cause = f"{file} has {count} objects called {quoted(path)}."
        raise InputError(cause, "Give each a name of its own, and save the file again.")
    return chosen


def _tables_among(entries: Sequence[Entry]) -> list[Entry]:
    """Functions, and single or empty values, are passed over beside others, unless they are a class's."""
    data = [entry for entry in entries if entry.is_data]
    tables = [entry for entry in data if entry.shape is None or (entry.shape and all(entry.shape))]
    if tables and all(_class_in(entry.name) for entry in tables):
        return [entry for entry in data if _class_in(entry.name)]
    return tables or data or list(entries)


def _not_one_table(entries: Sequence[Entry], file: str, fault: str) -> InputError:
    entries = _tables_among(entries)
    shapes = [
        f"{entry.path} ({' × '.join(map(str, entry.shape))})" if entry.shape else entry.path
        for entry in entries
    ]
    first = entries[0].path
    if len({entry.group for entry in entries}) > 1:
        first = entries[0].group or first
    cure = f"Choose as in FILE#{first}, with commas between any further columns."
    return InputError(f"{file} {fault}. It has {listed(shapes, 20)}.", cure)


def _joined(frames: Mapping[str, "pd.DataFrame"], may_stack: bool) -> "pd.DataFrame | None":
    """Scores that are named after their classes go end to end, and so do the like data frames of a list.

    Arrays of one length go side by side, unless their rows have different names.
    """
    import pandas as pd

    names = [path.rpartition("/")[2] for path in frames]
    first, *_ = parts = list(frames.values())
    row_names = [part.index for part in parts if part.index.dtype.kind not in "iu"]
    numbered = len(row_names) < len(parts)
    are_alike = all(part.columns.equals(first.columns) for part in parts)
    are_arrays = not any(first.columns)
    classes = [_class_in(name) for name in names]
    if are_alike and are_arrays and all(classes) and len(set(classes)) == len(parts):
        headings = ["score"] if first.shape[1] == 1 else list(first.columns)
        labelled = zip(parts, classes, strict=True)
        return pd.concat(
            [part.set_axis(headings, axis=1).assign(label=c) for part, c in labelled],
            ignore_index=numbered,
        )
    if are_alike and not are_arrays and may_stack and "part" not in first:
        return pd.concat(
            [part.assign(part=n) for part, n in zip(parts, names, strict=True)],
            ignore_index=numbered,
        )
    if len({len(part) for part in parts}) > 1 or any(any(part.columns) for part in parts):
        return None
    if not all(index.equals(row_names[0]) for index in row_names):
        return None
    names = names if len(set(names)) == len(names) else list(frames)
    columns = [named(n, part).reset_index(drop=True) for part, n in zip(parts, names, strict=True)]
    frame = pd.concat(columns, axis=1)
    return frame.set_axis(row_names[0]) if row_names else frame


def _class_in(name: str) -> str | None:
    """The class that a name such as genuine or impostor_scores gives."""
    words = [word for word in known.words(name) if not known.is_score_name(word)]
    return known.spelling("".join(words)) if words and not known.is_whole(words[0]) else None
