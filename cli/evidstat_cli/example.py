"""``evidstat example``: simulated files to try the other commands on."""

from collections.abc import Mapping
from pathlib import Path

import click

from evidstat.core.errors import refuse_empty_path
from evidstat_cli.output import show, tell

_NEXT_IN_A_FOLDER = {
    "case": [
        "evidstat calibrate scores.csv --save model.json",
        "evidstat compare panes.csv --save glass.json",
        "evidstat apply glass.json --control window.csv --control door.csv --recovered coat.csv "
        "--recovered jeans.csv --report report",
    ],
    "systems": ["evidstat evaluate eval_a.txt --key eval_key.txt --preset asvspoof5 --by attack"],
}


@click.command(short_help="Write simulated data or cases, or a file of wording to edit.")
@click.argument("file", required=False)
@click.option("--conclusions", is_flag=True, help="Write examiners' conclusions, for 'calibrate'.")
@click.option("--measurements", is_flag=True, help="Write measurements of glass, for 'compare'.")
@click.option(
    "--case", is_flag=True, help="Write cases, and their validation data, to the folder FILE."
)
@click.option("--systems", is_flag=True, help="Write systems' scores and keys to the folder FILE.")
@click.option("--force", is_flag=True, help="Replace a file that exists already.")
def example(file: str | None, force: bool, **kinds: bool) -> None:
    """Write simulated speaker trials to FILE: by default scores.csv, or stdout for -.

    If the name is case.toml, write a simulated break-in for 'weigh', with its files beside it. For
    any other .toml, write the English wording, to edit and pass to --about.
    """
    refuse_empty_path(file, "FILE")
    kind, *others = [name for name, is_given in kinds.items() if is_given] or ["scores"]
    if others:
        raise click.UsageError(
            "Give only one of --conclusions, --measurements, --case and --systems."
        )
    path = Path(file or "")
    if path.name.lower() == "case.toml" or (kind == "case" and path.suffix.lower() == ".toml"):
        _write_break_in(path, force)
    elif kind not in _NEXT_IN_A_FOLDER:
        _write_file(kind, file or f"{kind}.csv", force)
    elif file == "-":
        raise click.UsageError(f"--{kind} writes a folder, and cannot write to stdout.")
    else:
        _write_folder(kind, Path(file or kind), force)


def _write_file(kind: str, file: str, force: bool) -> None:
    from evidstat.case.wording.about import english_file
    from evidstat.io.writing import write_atomically
    from evidstat.workflows.example import conclusions_csv, example_csv, measurements_csv

    if kind == "conclusions":
        text = conclusions_csv()
        said = (
            f"simulated conclusions to {file}. Next: evidstat calibrate {file} --condition examiner"
        )
    elif kind == "measurements":
        text = measurements_csv()
        said = f"simulated measurements to {file}. Next: evidstat compare {file}"
    elif Path(file).suffix.lower() == ".toml":
        text = english_file()
        said = f"the English wording to {file}. Edit it, and pass it with --about {file}"
    else:
        text = example_csv()
        said = f"simulated speaker trials to {file}. Next: evidstat calibrate {file}"
    if file == "-":
        show(text)
    else:
        write_atomically(Path(file), text.encode(), force)
        tell(f"Wrote {said}")


def _write_folder(kind: str, folder: Path, force: bool) -> None:
    from evidstat.workflows.example import case_files, system_files

    _write_together(folder, case_files() if kind == "case" else system_files(), force)
    tell(f"Wrote simulated files to {folder}. Next, in that folder:")
    for line in _NEXT_IN_A_FOLDER[kind]:
        tell(f"  {line}")


def _write_break_in(path: Path, force: bool) -> None:
    from evidstat.io.writing import check_writable
    from evidstat.workflows.example import break_in_case, break_in_files

    check_writable(path, force)
    _write_together(path.parent, {**break_in_files(), path.name: break_in_case()}, force)
    tell(f"Wrote a simulated break-in to {path}, and its files beside it.")
    tell(f"Next: evidstat weigh {path} --report report.pdf")


def _write_together(folder: Path, texts: Mapping[str, str], force: bool) -> None:
    from evidstat.io.writing import check_writable, replace_together, writing

    for name in texts:
        check_writable(folder / name, force)
    with writing(folder):
        replace_together(folder, {name: text.encode() for name, text in texts.items()})
