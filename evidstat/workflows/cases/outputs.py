"""What `apply` and `weigh` write of a case: its report, and its bundle."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evidstat.case.opinion import Opinion
from evidstat.core.errors import InputError
from evidstat.io.writing import write_atomically
from evidstat.workflows.bundle.packing import bundle_of
from evidstat.workflows.options import ApplyOptions, WeighOptions
from evidstat.workflows.steps.outputs import check_new_file
from evidstat.workflows.weigh.case_file import CaseFile


def write_outputs(
    opinions: Sequence[Opinion], case_file: CaseFile, options: ApplyOptions | WeighOptions
) -> None:
    """Nothing is written unless all can be made. The bundle holds the very reports, and always the HTML."""
    if options.report is None and options.bundle is None:
        return
    from evidstat.report.files.case_files import (
        ReportPlace,
        case_files,
        stems_of,
    )  # it loads matplotlib

    inputs, formats, place = (
        [*options.input_paths(), *case_file.input_paths()],
        options.formats,
        None,
    )
    if options.report is not None:
        place = ReportPlace(Path(options.report), stems_of(opinions), inputs, options.force)
        formats = place.formats(formats)
    if options.bundle is None:
        files = case_files(opinions, formats)
    else:
        if opinions[1:]:
            cause = f"A bundle is of one case, and there are {len(opinions)}."
            raise InputError(cause, "Choose its rows with `--where`.", option="bundle")
        taken = [*inputs, *([str(options.report)] if place else [])]
        check_new_file(Path(options.bundle), "bundle", taken, options.force)
        files = case_files(opinions, replace(formats, suffixes=list({"html", *formats.suffixes})))
        bundle = bundle_of(case_file, opinions[0], files)
    if place:
        wanted = (*formats.suffixes, "svg", "csv")
        place.write({name: data for name, data in files.items() if name.endswith(wanted)})
    if options.bundle is not None:
        write_atomically(Path(options.bundle), bundle, options.force)
