"""A key join of three simulated systems, and the size of the paired tests on EER and minDCF.

Usage: python benchmarks/campaigns.py [MILLIONS OF TRIALS]
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import evidstat as es
from measure import EVIDSTAT, command
from simulation import two_sided


def join(folder, count):
    rng = np.random.default_rng(0)
    enrol, test = np.divmod(np.arange(count), count // 1000)
    ids = {
        "enrol": pd.Series(enrol).map("m{:04}".format),
        "test": pd.Series(test).map("t{:06}".format),
    }
    is_target = rng.random(count) < 0.01
    files = {name: rng.normal(np.where(is_target, 3, -3), 2.5).round(4) for name in "ABC"}
    for name, values in (files | {"key": np.where(is_target, "target", "nontarget")}).items():
        frame = pd.DataFrame(ids | {"value": values}).iloc[rng.permutation(count)]
        frame.to_csv(folder / name, sep=" ", header=False, index=False)
    words = [*(f"--system={name}={folder / name}" for name in files), f"--key={folder / 'key'}"]
    megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    for name, options in (
        ("inspect", []),
        ("evaluate", ["--no-source", "--bootstrap=0", "--no-report"]),
    ):
        seconds, peak, _ = command([*EVIDSTAT, name, *words, *options])
        print(
            f"{name}, 3 × {count:.0e} trials in {megabytes:.0f} MB: {seconds:.1f} s, {peak / 2**20:.0f} MiB"
        )


def size(runs=400):
    """Two equally good systems, whose scores share half their variance."""
    for sources in (20, 60):
        rng, rejected = np.random.default_rng(sources), []
        for _ in range(runs):
            (shared, codes, pairs), *own = (two_sided(rng, sources) for _ in range(3))
            frame = pd.DataFrame({"old_score": shared + own[0][0], "new_score": shared + own[1][0]})
            frame = frame.assign(label=1 - codes, source_a=pairs[:, 0], source_b=pairs[:, 1])
            rankings = vars(es.evaluate(frame, bootstrap=100, p_target=0.05))["rankings"]
            rejected.append([any(d.measurable for d in by.values()) for by in rankings.values()])
        print(
            f"{sources} sources: EER and minDCF differ at 5% in {np.mean(rejected, axis=0)} of {runs} runs"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", es.EvidstatWarning)
    with tempfile.TemporaryDirectory() as scratch:
        join(Path(scratch), int(float(sys.argv[1]) * 1e6) if len(sys.argv) > 1 else 10**7)
    size()
