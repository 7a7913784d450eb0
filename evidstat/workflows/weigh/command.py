"""`weigh`: the findings of a case file, each on its own or added up."""

from evidstat.core.notices import warn
from evidstat.results.opinion import WeighResult
from evidstat.workflows.cases.outputs import write_outputs
from evidstat.workflows.options import WeighOptions
from evidstat.workflows.steps.command import command
from evidstat.workflows.weigh.case_file import CaseFile
from evidstat.workflows.weigh.examinations import opinion_of


@command(WeighOptions)
def weigh(options: WeighOptions) -> WeighResult:
    """Weigh the findings of a case file and, if it has the court's propositions, add them up.

    The keywords are the options of ``evidstat weigh``.

    {parameters}

    Returns
    -------
    WeighResult
        It prints the conclusion, and holds `log10_lr`, `log10_likelihoods`, `range_log10`, `findings`
        and `sensitivity`.
    """
    case_file = CaseFile.read(options.case, options.words)
    result = WeighResult(opinion_of(case_file))
    write_outputs([result.opinion], case_file, options)
    warn((notice for notice in result.notices if notice.level == "warning"), stacklevel=3)
    return result
