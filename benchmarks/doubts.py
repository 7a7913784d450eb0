"""The doubts that would stop ``--save`` on real tables, which are taken to be clean.

Usage: EVIDSTAT_DATA=... python benchmarks/doubts.py
"""

import os
from collections import Counter
from pathlib import Path

import pandas as pd

from datasets import OTHER
from evidstat.core.doubts import OpenDoubtsError
from evidstat.workflows.options import CalibrateOptions, CompareOptions
from evidstat.workflows.preview import preview
from tables import COMMON_DATASETS, KEEL_DS, read

# Each with whatever a run that only explores needs too.
SCORES = {
    "agnews-gpt2.csv.gz": {}, "asvspoof19-air.txt.gz": {}, "asvspoof19-asv.txt.gz": {},
    "asvspoof19-rawgat.txt.gz": {}, "bssr1-face.csv.gz": {}, "cartridge.csv": {},
    "cifar10-resnet20.csv.gz": {}, "dialect-ivectors.csv.gz": {}, "glass-pairs.csv.gz": {}, "kola.csv": {},
    "letter.csv.gz": {}, "sasv-dev.csv": {}, "sasv-eval.csv.gz": {}, "satimage.csv.gz": {},
    "shoeprints.csv.gz": {}, "sre08-tno.csv.gz": {}, "voxceleb1-o.csv.gz": {},
    "verdicts-handwriting.csv.gz": {"label": "Mating"}, "vowels-pb52.csv": {"label": "vowel"},
    "wine-red.csv": {"label": "quality"}, "wine-white.csv": {"label": "quality"},
    "formats/cartridge_fadul.npz": {}, "formats/ref_scores.rda": {}, "formats/res.rds": {},
    "formats/ru.2009.rda": {},
}  # fmt: skip
MEASUREMENTS = [
    "glass-measurements.csv", "glass-nfi-duplo.csv", "glass-nfi-training.csv", "glass-zadora.csv",
    "handwriting-counts.csv.gz", "vowels-pb52.csv",
]  # fmt: skip


def real():
    folder = Path(os.environ["EVIDSTAT_DATA"])
    for name, options in SCORES.items():
        yield name, CalibrateOptions(folder / name, save="model.json", **options)
    for name in MEASUREMENTS:
        yield name, CompareOptions(folder / name, save="model.json")


def labelled(frame):
    """The board's classes are arbitrary, so one of them is named as the target."""
    frame = frame.add_prefix("x").set_axis([*frame.add_prefix("x").columns[:-1], "label"], axis=1)
    frame = frame[frame.label.map(frame.label.value_counts()) > 1]
    return CalibrateOptions(frame, target=str(frame.label.iloc[0]).strip(), save="model.json")


def board():
    for name in (*KEEL_DS, *COMMON_DATASETS):
        yield name, labelled(read(name))
    for name, load in OTHER.items():
        x, y, *_ = load(0)
        yield name, labelled(pd.DataFrame(x).assign(label=y))


if __name__ == "__main__":
    for tables in (real, board):
        outcomes = Counter()
        for name, options in tables():
            error = preview(options).error
            kind = (
                "doubted"
                if isinstance(error, OpenDoubtsError)
                else "not read"
                if error
                else "clean"
            )
            outcomes[kind] += 1
            for text in (
                [doubt.text for doubt in error.doubts]
                if kind == "doubted"
                else filter(None, [error])
            ):
                print(f"{name}: {text}")
        print(f"{tables.__name__}: {dict(outcomes)}\n")
