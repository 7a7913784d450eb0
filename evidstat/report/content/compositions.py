"""What `Composition.summary` prints."""

import numpy as np

from evidstat.aitchison import Composition, total_variance, variation
from evidstat.core.errors import InputError, counted
from evidstat.report.document.text import Blocks, TextTable, number, significant

_MOST_PARTS = 20  # for the variation matrix


def composition_blocks(sample: Composition) -> Blocks:
    names = [str(name) for name in sample.names]
    parts = sample.parts.reshape(-1, len(names))
    if not len(parts):
        raise InputError("There are no compositions to summarise.")
    heading = f"{counted(len(parts), 'composition')} of {len(names)} parts"
    if len(parts) == 1:
        return [heading, TextTable(["", "Share"], _rows(names, parts.T))]

    quartiles = np.quantile(parts, [0, 0.25, 0.5, 0.75, 1], axis=0)
    columns = np.insert(quartiles, 3, sample.center().parts, 0)
    header = ["", "Min.", "1st Qu.", "Median", "Centre", "3rd Qu.", "Max."]
    title = "Shares (the centre is the closed geometric mean):"
    matrix: str | TextTable = "The variation matrix is too large to print; variation() gives it."
    if len(names) <= _MOST_PARTS:
        rows = zip(names, variation(sample), strict=True)
        cells = [[name, *map(number, row)] for name, row in rows]
        matrix = TextTable(["", *names], cells, "Variation matrix (variances of log-ratios):")
    total = f"Total variance: {significant(total_variance(sample), 4)}"
    return [heading, TextTable(header, _rows(names, columns.T), title), matrix, total]


def _rows(names: list[str], shares: np.ndarray) -> list[list[str]]:
    """Four decimals, or more for a part that needs them to show three digits."""
    decimals = np.clip(2 - np.floor(np.log10(np.median(shares, axis=1) + 1e-300)), 4, 8).astype(int)
    rows = zip(names, shares, decimals.tolist(), strict=True)
    return [[name, *(number(share, digits) for share in row)] for name, row, digits in rows]
