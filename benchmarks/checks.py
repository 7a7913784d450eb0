"""Size and power of the two tests, and coverage of the intervals, on simulated trials.

Usage: python benchmarks/checks.py [RUNS]
"""

import sys

import numpy as np
from joblib import Parallel, delayed

from evidstat import Evidence
from evidstat.core.sources import Sources
from evidstat.idempotence import calibration_test, gaussian_test
from evidstat.metrics.multiclass import trial_losses
from evidstat.validation.comparison import paired_pvalue
from evidstat.validation.performance import Setting, measure_sample
from evidstat.validation.totals import Sample
from simulation import independent, true_cllr, true_eer, two_sided


def draw(rng, design):
    kind, size = design
    if kind == "classes":
        logs, codes = independent(rng, size)
        return Evidence.from_log_likelihoods(logs), codes, None
    if kind == "exponential":  # rates 1 and 6
        codes = np.repeat([0, 1], size)
        scores = rng.exponential(np.where(codes, 1 / 6, 1.0))
        return Evidence.from_llr(5 * scores - np.log(6), (0, 1)), codes, None
    llr, codes, pairs = two_sided(rng, size)
    return Evidence.from_llr(llr, (0, 1)), codes, pairs if kind == "sources" else None


def one_run(design, seed):
    evidence, codes, pairs = draw(np.random.default_rng([seed, design[1]]), design)
    row = [
        test(scale * evidence, codes, pairs).pvalue
        for test in (calibration_test, gaussian_test)
        for scale in (1, 1.25)
    ]
    row = [np.nan if np.isnan(p) else p < 0.05 for p in row]
    if len(evidence.classes) > 2 or design[0] == "exponential":
        return [*row, *[np.nan] * 4]
    sources = None if pairs is None else Sources.from_ids(pairs, len(codes))
    found = measure_sample(Sample(evidence, codes), sources, Setting([], 200, seed))
    intervals = map(found.interval, ("cllr", "cllr_min", "eer"))
    for (low, high), truth in zip(intervals, (true_cllr(), true_cllr(), true_eer()), strict=True):
        row.append(low <= truth <= high)
    llr = evidence.llr(0, 1)  # by symmetry, the two shifts have the same true Cllr
    up, down = (trial_losses(Evidence.from_llr(llr + shift), codes) for shift in (0.5, -0.5))
    return [*row, paired_pvalue(up - down, codes, sources) < 0.05]


DESIGNS = {
    "Independent, 2 classes": ("classes", 2),
    "Independent, 3 classes": ("classes", 3),
    "Independent, exponential scores": ("exponential", 300),
    "10 sources": ("sources", 10),
    "30 sources": ("sources", 30),
    "50 sources": ("sources", 50),
    "100 sources": ("sources", 100),
    "30 sources, not declared": ("hidden", 30),
}

if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(
        "| Trials | Calibration test: size | power | Normal family: size | power "
        "| Coverage: Cllr | Cllr-min | EER | Paired test: size |\n|---" + "|--:" * 8 + "|"
    )
    for name, design in DESIGNS.items():
        table = np.array(
            Parallel(-1)(delayed(one_run)(design, seed) for seed in range(runs)), float
        )
        cells = [f"{100 * np.nanmean(c):.1f}" if np.isfinite(c).any() else "" for c in table.T]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
