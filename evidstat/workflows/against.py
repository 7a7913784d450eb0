"""One score for a target class against several others, such as non-targets and attacks."""

from dataclasses import replace

import numpy as np

from evidstat.core.arrays import IntArray
from evidstat.core.errors import listed, quoted
from evidstat.core.notices import note
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import is_score_name
from evidstat.results.evaluation import AGAINST


def target_against_the_rest(trials: Trials) -> tuple[Trials, dict[tuple[str, str], IntArray]]:
    """Two classes, and the rows of the target with each other class. Other trials stay as they are."""
    names, classes = trials.roles.scores, trials.classes
    one_each = len(names) == len(classes) and not all(map(is_score_name, names))
    per_class = trials.class_scores or trials.probabilities or one_each
    if len(classes) == 2 or trials.target is None or per_class:
        return trials, {}
    is_target = trials.codes == classes.index(trials.target)
    others = [name for name in classes if name != trials.target]
    rows: dict[tuple[str, str], IntArray] = {
        (AGAINST, name): np.flatnonzero(is_target | (trials.codes == classes.index(name)))
        for name in others
    }
    rest = " or ".join(others) if len(others) < 4 else f"not {trials.target}"
    pooled = replace(trials, codes=(~is_target).astype(np.int8), classes=(trials.target, rest))
    text = (
        f"The main figures weigh {quoted(trials.target)} against {listed(others)} together, in "
        "the shares that they have here. Each is also measured alone."
    )
    return pooled.noting(note("classes-pooled", text)), rows
