"""The report folder: written whole or not at all, and never over a file that is not ours."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from evidstat.core.errors import InputError
from evidstat.core.signals import stops_held
from evidstat.io.reading import file_and_sheet
from evidstat.io.writing import (
    REPORT_FORMATS,
    check_unlocked,
    check_writable,
    replace_together,
    write_atomically,
    writing,
)

PAGE, SUMMARY, RESULTS, EVIDENCE = "report", "summary.txt", "results.json", "evidence.csv"
_PLOTS = (
    "tippett", "det", "ece", "pav", "bayes-error", "score-to-lr", "simplex", "pairs", "confusion",
    "idempotence", "qq", "sets", "evidence", "ranks", "open-set", "bands", "sources",
    "intervals", "side-by-side", "residual",
)  # fmt: skip
_CURVES = ("tippett", "det", "ranks", "open-set")
FIGURES = (
    *(f"figures/{name}.svg" for name in _PLOTS),
    *(f"figures/{name}.csv" for name in _CURVES),
)
_NAMES = (*(f"{PAGE}.{suffix}" for suffix in REPORT_FORMATS), SUMMARY, RESULTS, EVIDENCE, *FIGURES)
_MANIFEST = ".evidstat.json"
_UNREADABLE = OSError, ValueError, KeyError, TypeError


def check_folder(
    folder: Path, names: Collection[str], inputs: Collection[str], force: bool
) -> None:
    """Refuse a folder that cannot be written, or where a report would replace someone's file."""
    with writing(folder):
        if suffix := document_suffix(folder):
            cause = (
                f"`--out` is a folder for several files, and {folder} is the name of a document."
            )
            raise InputError(cause, f"Name a folder, and pass `--format {suffix}`.", option="out")
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file.", "Give a folder with `--out`.", option="out")
        check_writable(folder / _MANIFEST, force=True)
        ours = _unchanged(folder)
        for name in names:
            path = folder / name
            if path.parent.exists() and not path.parent.is_dir():
                cause = f"{path.parent} is a file, where the report needs a folder."
                raise InputError(cause, "Move it.")
            if is_among(path, inputs):
                cause = f"The report would replace its own input, {path}."
                raise InputError(cause, "Use another `--out`.", option="out")
            if path.is_dir() or (os.path.lexists(path) and name not in ours and not force):
                cause = f"{path} was not written by evidstat, or has been edited since."
                cure = (
                    "Move it, choose another folder with `--out`, or pass `--force` to replace it."
                )
                raise InputError(cause, cure, option="force")
            check_unlocked(path)


def document_suffix(path: Path) -> str | None:
    """That of a path which names one report, and no folder."""
    suffix = path.suffix.lower().lstrip(".")
    return suffix if suffix in REPORT_FORMATS and not path.is_dir() else None


def as_bytes(files: Mapping[str, str | bytes]) -> dict[str, bytes]:
    return {
        name: content.encode(errors="backslashreplace") if isinstance(content, str) else content
        for name, content in files.items()
    }


def write_folder(
    folder: Path, files: Mapping[str, str | bytes], inputs: Collection[str], force: bool
) -> None:
    """Replace the previous report, if any, with these files."""
    check_folder(folder, files, inputs, force)
    contents = as_bytes(files)
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    contents[_MANIFEST] = json.dumps(hashes, indent=2).encode()
    with writing(folder), stops_held():
        stale = [n for n in _unchanged(folder) - set(files) if not is_among(folder / n, inputs)]
        replace_together(folder, contents | dict.fromkeys(stale))


def earlier_run(folder: Path) -> tuple[str, set[str]] | None:
    """The command line of the report in a folder, and its inputs' hashes."""
    with suppress(*_UNREADABLE):
        record = _provenance(folder)
        return str(record["call"]), {file["sha256"] for file in record["files"]}
    return None


def keep_report_of_a_model(folder: Path, call: str) -> Iterator[Path]:
    """Copy the report of another `call` whose model is still there, since that is the model's validation."""
    if model := _model_of_another_call(folder, call):
        for name in sorted(name for name in _unchanged(folder) if Path(name).stem == PAGE):
            content = (folder / name).read_bytes()
            mark = hashlib.sha256(content).hexdigest()[:8]
            copy = (folder / name).with_stem(f"{PAGE}-{model.stem}-{mark}")
            write_atomically(copy, content, force=True)
            yield copy


def _model_of_another_call(folder: Path, call: str) -> Path | None:
    with suppress(*_UNREADABLE):
        record = _provenance(folder)
        model, sha256 = Path(record["model"]["name"]), record["model"]["sha256"]
        if record["call"] != call and hashlib.sha256(model.read_bytes()).hexdigest() == sha256:
            return model
    return None


def _provenance(folder: Path) -> Any:
    return json.loads((folder / RESULTS).read_bytes())["provenance"]


def _unchanged(folder: Path) -> set[str]:
    """The files that an earlier report wrote here, and that are still as it left them."""
    try:
        hashes = dict(json.loads((folder / _MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()
    present = (name for name in _NAMES if (folder / name).is_file())
    digests = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in present}
    return {name for name, digest in digests.items() if digest == hashes.get(name)}


def is_among(path: Path, inputs: Collection[str | Path]) -> bool:
    return any(_is_same_file(path, Path(file_and_sheet(name)[0])) for name in inputs)


def _is_same_file(first: Path, second: Path) -> bool:
    """Under any of its names: a link, or another letter case where the system ignores that."""
    with suppress(OSError):
        return first.samefile(second)
    return first.resolve() == second.resolve()
