"""`calibrate` in this version and in the first release, side by side.

Usage: EVIDSTAT_DATA=... python benchmarks/against_release.py [REPEATS]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from measure import EVIDSTAT, command

RELEASE = "9f9a3be"
ROOT = Path(__file__).parents[1]
REPEATS = int(sys.argv[1]) if len(sys.argv) > 1 else 3


def many_classes(path):
    """Simulated: 6,000 rows of ten scores, from 200 normal classes."""
    rng, codes = np.random.default_rng(0), np.arange(6000) % 200
    scores = 1.5 * rng.normal(size=(200, 10))[codes] + rng.normal(size=(6000, 10))
    pd.DataFrame(scores).add_prefix("f").assign(label=[f"c{k}" for k in codes]).to_csv(
        path, index=False
    )


if __name__ == "__main__":
    data = Path(os.environ["EVIDSTAT_DATA"]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        subprocess.run(["git", "clone", "--quiet", ROOT, "old"], check=True)
        subprocess.run(["git", "-C", "old", "checkout", "--quiet", RELEASE], check=True)
        old = [
            "env",
            f"PYTHONPATH={scratch}/old:{scratch}/old/cli",
            sys.executable,
            "-m",
            "evidstat_cli",
        ]
        many_classes("200-classes.csv")
        print(f"| File | Now | At {RELEASE} | Ratio |\n|---|--:|--:|--:|")
        for path, *options in (
            [ROOT / "examples/scores.csv"],
            [data / "cartridge.csv"],
            [data / "sasv-dev.csv"],
            ["200-classes.csv", "--methods", "lda,logistic"],
        ):
            words = ["calibrate", path, *options, "--force"]
            runs = [[command([*own, *words])[0] for own in (EVIDSTAT, old)] for _ in range(REPEATS)]
            now, then = np.min(runs, axis=0)
            print(
                f"| {Path(path).name} | {now:.1f} s | {then:.1f} s | {now / then:.2f} |", flush=True
            )
