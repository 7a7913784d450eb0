"""The case of ``apply --control --recovered``: two items' measurements, as one row with a score."""

from pathlib import Path

import numpy as np
import pandas as pd

from evidstat.casework.comparer import Comparer
from evidstat.casework.wording.about import About
from evidstat.core.errors import InputError
from evidstat.core.notices import warning
from evidstat.io.measurements import Measurements, read_item, refuse_unused_clauses
from evidstat.io.reading import Data, Reading
from evidstat.results.application import MeasuredItem
from evidstat.results.run import HashedFile
from evidstat.workflows.apply.cases import Cases


def read_measured_case(
    control: Data, recovered: Data, comparer: Comparer, reading: Reading
) -> Cases:
    if reading.score:
        raise InputError("--score is for a model of scores. This one finds its features by name.")
    preparation = comparer.preparation
    first, second = files = [
        read_item(data, reading, preparation.columns, side)
        for side, data in (("control", control), ("recovered", recovered))
    ]
    refuse_unused_clauses(reading, files)

    items, flags = [_summary(own, comparer) for own in files], list(comparer.flags(first, second))
    notices = [n for own in files for n in (*own.table.notices, *preparation.notices(own))]
    notices += [
        warning(flag.replace("_", "-"), About().flag(flag), _advice(flag, comparer))
        for flag in flags
    ]
    row = {
        "control": first.file,
        "recovered": second.file,
        "control_replicates": items[0].replicates,
        "recovered_replicates": items[1].replicates,
    }
    return Cases(
        frame=pd.DataFrame([row]),
        scores=comparer.scores(comparer.item(first), comparer.item(second)),
        lines=np.ones(1, dtype=int),
        unit="row",
        notices=notices,
        score_names=(),
        files=[own.file for own in items],
        items=items,
        flags=flags,
    )


def _summary(measured: Measurements, comparer: Comparer) -> MeasuredItem:
    means = dict(zip(measured.columns.features, measured.values.mean(axis=0).tolist(), strict=True))
    file = HashedFile(Path(measured.file).name, measured.sha256)
    return MeasuredItem(file, len(comparer.item(measured).rows), means)


def _advice(flag: str, comparer: Comparer) -> str:
    if flag == "unusual_replicates":
        return "It had {} against {}.".format(*comparer.usual_replicates())
    if flag.endswith("scattered"):
        return "If they come from several sources, compare each apart."
    return "Check its units and its columns." if flag.endswith("unlike") else ""
