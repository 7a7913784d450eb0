"""What the two idempotence tests print, after R's ``htest``."""

from evidstat.core.arrays import class_counts, class_means
from evidstat.idempotence.calibration import CalibrationTest
from evidstat.idempotence.htest import HTest
from evidstat.idempotence.normality import GaussianTest
from evidstat.metrics.multiclass import trial_losses
from evidstat.report.document.text import Blocks, TextTable, number, p_clause, p_value, significant


def headline(test: HTest) -> Blocks:
    data = f"data:  {len(test.codes)} trials of {len(test.evidence.classes)} classes"
    data += ", taken as independent" if test.sources is None else f", {test.sources} sources"
    p = p_clause(test.pvalue, "p-value")
    figures = f"X-squared = {significant(test.statistic)}, df = {test.df}, {p}"
    if test.reason:
        figures = f"No p-value: {test.reason}."
    lines = [data, figures, f"alternative hypothesis: {test.alternative}"]
    lines.append(f"bits lost: {number(test.bits_lost, 4)}")
    return [f"        {test.method}", "\n".join(lines), test.reading, test.caution]


def class_table(test: CalibrationTest) -> TextTable:
    count, losses = len(test.evidence.classes), trial_losses(test.evidence, test.codes)
    columns = (
        class_counts(test.codes, count),
        class_means(test.posterior(), test.codes, count).mean(axis=0),
        class_means(losses[:, None], test.codes, count)[:, 0],
    )
    rows = [
        [str(name), str(trials), number(1 / count), number(expected), number(cost)]
        for name, trials, expected, cost in zip(test.evidence.classes, *columns, strict=True)
    ]
    title = "Each class's share and its mean posterior, with the classes weighted equally:"
    return TextTable(["", "trials", "observed", "expected", "cost (bits)"], rows, title)


def box_table(test: GaussianTest) -> TextTable:
    statistic, df, p = test.box_m
    row = ["Box's M", significant(statistic), str(df), p_value(p)]
    return TextTable(["", "X-squared", "df", "p-value"], [row], "Equal covariances:")
