"""Size and power of the two tests, and coverage of the intervals, on simulated trials.

Usage: python benchmarks/checks.py [RUNS]
"""

import sys

import numpy as np
from joblib import Parallel, delayed

from evidstat import Evidence
from evidstat.core.sources import FEW_SOURCES, Sources
from evidstat.idempotence import calibration_test, gaussian_test
from evidstat.metrics.multiclass import trial_losses
from evidstat.validation.checks.figures import has_few_errors
from evidstat.validation.paired_tests import compare
from evidstat.validation.performance import measure_sample
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample
from simulation import (
    divergence_for,
    dominant,
    few_errors,
    independent,
    lognormal,
    true_cllr,
    true_eer,
    two_sided,
)


def draw(rng, kind, *sizes):
    """Evidence, codes, source pairs or None, and the divergence if the LLRs are normal."""
    if kind == "classes":
        logs, codes = independent(rng, *sizes)
        return Evidence.from_log_likelihoods(logs), codes, None, 2.0 if sizes == (2,) else None
    if kind == "exponential":  # rates 1 and 6
        codes = np.repeat([0, 1], *sizes)
        scores = rng.exponential(np.where(codes, 1 / 6, 1.0))
        return Evidence.from_llr(5 * scores - np.log(6), (0, 1)), codes, None, None
    if kind == "few errors":
        llr, codes = few_errors(rng, *sizes)
        return Evidence.from_llr(llr, (0, 1)), codes, None, sizes[-1]
    simulate = {"lognormal": lognormal, "dominant": dominant}.get(kind, two_sided)
    llr, codes, pairs = simulate(rng, *sizes)
    return Evidence.from_llr(llr, (0, 1)), codes, None if kind == "hidden" else pairs, 2.0


def rejects(p):
    return np.nan if np.isnan(p) else p < 0.05


def one_run(design, seed):
    evidence, codes, pairs, divergence = draw(np.random.default_rng([seed, design[1]]), *design)
    tests = (calibration_test, gaussian_test)
    row = [rejects(test(k * evidence, codes, pairs).pvalue) for test in tests for k in (1, 1.25)]
    if divergence is None:
        return [*row, *[np.nan] * 6]
    sources = None if pairs is None else Sources.from_ids(pairs, len(codes))
    llr = evidence.llr(0, 1)  # by symmetry, the two shifts have the same true Cllr
    up, down = (trial_losses(Evidence.from_llr(llr + shift), codes) for shift in (0.5, -0.5))
    _, differences = compare({"up": up, "down": down}, codes, sources, eligible=["down"])
    row.append(rejects(differences["up"].pvalue))
    found = measure_sample(Sample(evidence, codes), sources, Setting([], 200, seed))
    cllr, eer = true_cllr(divergence), true_eer(divergence)
    for key, truth in (("cllr", cllr), ("cllr_min", cllr), ("eer", eer)):
        low, high = found.interval(key)
        row.append(np.nan if np.isnan(low) else low <= truth <= high)
    few = sources is not None and sources.effective(codes) < FEW_SOURCES
    return [*row, found.interval("cllr")[1] < cllr, few or has_few_errors(found)]


def cell(column):
    """A percentage of all the runs, with that of the runs that gave no answer, if there are any."""
    if np.isnan(column).all():
        return "–"
    silent = np.isnan(column).mean()
    return f"{100 * np.nansum(column) / len(column):.1f}" + f" ({silent:.0%})" * bool(
        silent > 0.005
    )


LOW, LOWER = divergence_for(0.087), divergence_for(0.025)
DESIGNS = {
    "Independent, 2 classes": ("classes", 2),
    "Independent, 3 classes": ("classes", 3),
    "Independent, exponential scores": ("exponential", 300),
    "Independent, 60 + 3,000": ("few errors", 60, 3000, 2.0),
    "Cllr 0.087, 30 + 30": ("few errors", 30, 30, LOW),
    "Cllr 0.087, 50 + 500": ("few errors", 50, 500, LOW),
    "Cllr 0.087, 1,000 + 10,000": ("few errors", 1000, 10_000, LOW),
    "Cllr 0.025, 30 + 300": ("few errors", 30, 300, LOWER),
    "Cllr 0.025, 120 + 2,000": ("few errors", 120, 2000, LOWER),
    "10 sources": ("sources", 10),
    "30 sources": ("sources", 30),
    "50 sources": ("sources", 50),
    "100 sources": ("sources", 100),
    "60 log-normal sources": ("lognormal", 60),
    "60 sources, one dominant": ("dominant", 60),
    "30 sources, not declared": ("hidden", 30),
}

if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(
        "| Trials | Calibration test: size | power | Means match variance: size | power | Paired test: size "
        "| Coverage: Cllr | Cllr-min | EER | Cllr above its interval | Warned |\n|---"
        + "|--:" * 10
        + "|"
    )
    for name, design in DESIGNS.items():
        table = np.array(
            Parallel(-1)(delayed(one_run)(design, seed) for seed in range(runs)), float
        )
        print(f"| {name} | {' | '.join(map(cell, table.T))} |", flush=True)
