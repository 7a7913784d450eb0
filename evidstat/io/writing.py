"""Files that appear whole or not at all."""

import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from evidstat.core.errors import InputError

REPORT_FORMATS = ("html", "pdf", "docx")
_WAITS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)  # in seconds


def storable(name: str) -> str:
    """A name with a number in place of each letter that the locale does not allow in a file's."""
    encoding = sys.getfilesystemencoding()
    return "".join(
        letter if letter.encode(encoding, "ignore") else f"u{ord(letter):04X}" for letter in name
    )


def check_writable(path: Path, force: bool) -> None:
    """Refuse, before any long work, a file that could not or must not be written."""
    with writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder.", "Give the name of a file.")
        if not force and os.path.lexists(path):
            raise _exists(path)
        folder = next((parent for parent in path.absolute().parents if parent.exists()), None)
        if folder is None:
            raise FileNotFoundError(f"there is no drive or share {path.absolute().anchor}")
        _discard(staged(folder / path.name, b""))
        check_unlocked(path)


def write_atomically(path: Path, content: bytes, force: bool) -> None:
    """Write a whole file or none. Without `force`, a file that is there already stays."""
    check_writable(path, force)
    with writing(path):
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(content)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = staged(path, content)
        try:
            if force or not _linked(temporary, path):
                move(temporary, path)
        finally:
            _discard(temporary)


def move(source: Path, target: Path) -> None:
    """Rename a file or a folder, over any file of that name. Nothing else in evidstat does so."""
    _patiently(partial(source.replace, target))


def _patiently(change: Callable[[], object]) -> None:
    """On Windows, a virus scanner or an indexer holds each new file for a moment."""
    for wait in _WAITS:
        with suppress(PermissionError):
            change()
            return
        time.sleep(wait)
    change()


def _discard(temporary: Path) -> None:
    with suppress(OSError):
        _patiently(temporary.unlink)


def check_unlocked(path: Path) -> None:
    """Refuse a file that another program holds open, as Excel does on Windows."""
    if path.is_file() and os.access(path, os.W_OK):
        with writing(path):
            path.open("r+b").close()


def replace_together(folder: Path, contents: Mapping[str, bytes | None]) -> None:
    """Give several files their new contents, or remove them for None. If one fails, none changes."""
    new = {folder / name: content for name, content in contents.items()}
    with ExitStack() as litter, ExitStack() as undo:

        def kept(path: Path, content: bytes) -> Path:
            temporary = staged(path, content)
            litter.callback(_discard, temporary)
            return temporary

        for parent in sorted({folder, *(path.parent for path in new)}):
            if not parent.exists():
                parent.mkdir(parents=True)
                litter.callback(_remove_if_empty, parent)
        ready = {path: kept(path, content) for path, content in new.items() if content is not None}
        backups = {path: kept(path, path.read_bytes()) for path in new if path.is_file()}
        for path in new:
            with writing(path):
                if path in ready:
                    move(ready[path], path)
                else:
                    _patiently(path.unlink)
            undo.callback(partial(move, backups[path], path) if path in backups else path.unlink)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def staged(path: Path, content: bytes) -> Path:
    """A hidden file beside `path` that holds `content`, safely on the disk."""
    temporary = path.with_name(f".evidstat-{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    return temporary


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into an error that names the place."""
    try:
        yield
    except OSError as error:
        maybe_locked = isinstance(error, PermissionError) and os.path.isfile(path)  # noqa: PTH113
        cure = "Close it in any program that has it open" if maybe_locked else "Fix that"
        cause = f"Cannot write {path}: {error.strerror or error}."
        raise InputError(cause, f"{cure}, or choose another place.") from None


def _linked(temporary: Path, path: Path) -> bool:
    """Give the file its name by a hard link, which unlike a rename never replaces another file.

    False where there are no hard links, as on exFAT and on many shares.
    """
    try:
        os.link(temporary, path)
    except (OSError, NotImplementedError):
        if os.path.lexists(path):
            raise _exists(path) from None
        return False
    return True


def _exists(path: Path) -> InputError:
    cause = f"{path} exists already."
    return InputError(
        cause, "Choose another name, or pass `--force` to replace it.", option="force"
    )
