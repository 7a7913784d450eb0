"""`apply`: evidence for new trials, from a saved model."""

from pathlib import Path

import pandas as pd

from evidstat.case.opinion import Opinion
from evidstat.case.result import CaseResult
from evidstat.core.notices import warn
from evidstat.frozen.file.saving import given_model
from evidstat.io.writing import write_atomically
from evidstat.report.formats.csv import csv_file
from evidstat.workflows.cases.building import case_of
from evidstat.workflows.cases.outputs import write_outputs
from evidstat.workflows.options import ApplyOptions
from evidstat.workflows.steps.command import command, own_cures
from evidstat.workflows.steps.outputs import check_new_file
from evidstat.workflows.submit import submit
from evidstat.workflows.weigh.case_file import CaseFile


@command(ApplyOptions)
def apply(options: ApplyOptions) -> pd.DataFrame:
    """Give new trials their evidence from a frozen model. No labels are needed.

    The keywords are the options of ``evidstat apply``.

    {parameters}

    Returns
    -------
    data frame
        The columns of `data`, and then each row's evidence. Two classes give `log10_lr`, `bounded`,
        `out_of_range`, `statement` and `withheld`, whose codes say why a row's LR must not be reported.
        More give the ilr coordinates, the log-likelihoods and `beyond_bounds`, and with a `target` those
        of two classes too. An ordinal model also gives its probabilities and its set. A case of several
        comparisons has the rows and the further columns that docs/whole-case.md describes.
    """
    result = apply_model(options)
    warn(result.notices, stacklevel=3)
    return result.frame


def apply_model(options: ApplyOptions) -> CaseResult:
    """`apply`, with its findings and its notices."""
    if options.out is not None:
        taken = [
            *options.input_paths(),
            *map(str, filter(None, [options.submit, options.bundle, options.report])),
        ]
        check_new_file(Path(options.out), "out", taken, options.force)
    frozen = given_model(options.model, options.reading().limits)
    with own_cures(options):
        if options.submit is None:
            result = CaseResult.of(case_of(frozen, options))
        else:
            result = submit(frozen, options, Path(options.submit))
    if options.is_reported:
        write_outputs(Opinion.each_of(result), CaseFile.of_options(options), options)
    if options.out is not None:
        write_atomically(Path(options.out), csv_file(result.frame).encode(), options.force)
    return result
