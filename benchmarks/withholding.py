"""How often `apply` withholds, on real cases from sources that the model has not seen.

Usage: python benchmarks/withholding.py [scores] [other_class] [measurements] [grouping].
It needs EVIDSTAT_DATA. A case that stops with an error counts as withheld.
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import evidstat as es
from datasets import read


def score_tasks():
    """Each as (name, training trials, new trials, the options of `calibrate`)."""
    voices = read("voxceleb1-o.csv.gz")
    a, b = (voices[side].str.partition("/")[0] for side in ("enrol", "test"))
    in_a, in_b = (side.isin(np.unique(a)[::2]) for side in (a, b))
    for scores in (["scoresLDA"], ["scoresPLDA"], ["scoresLDA", "scoresPLDA"]):
        split = voices[in_a & in_b], voices[~in_a & ~in_b]
        yield f"VoxCeleb1, {' and '.join(scores)}", *split, {"score": scores, "label": "key"}
    sre = read("sre08-tno.csv.gz")
    split, roles = (
        (sre[sre.model % 2 == k] for k in (1, 0)),
        {"score": ["score"], "label": "target"},
    )
    train, new = split
    yield "SRE 2008", train, new, roles
    yield "SRE 2008, from 200 trials", train.sample(200, random_state=0), new, roles
    dev, test, roles = read("sasv-dev.csv"), read("sasv-eval.csv.gz"), {"label": "label"}
    yield "SASV, three classes", dev, test, roles | {"score": ["asv_score", "cm_score"]}
    genuine = (part[part.label != "spoof"] for part in (dev, test))
    yield "SASV, asv_score without spoofs", *genuine, roles | {"score": ["asv_score"]}
    marks = read("cartridge.csv")
    yield "Cartridge cases (by row)", marks[::2], marks[1::2], roles | {"score": ["log10_lr"]}
    pairs = read("glass-pairs.csv.gz")
    split = (pairs[(pairs.source_a % 2 == k) & (pairs.source_b % 2 == k)] for k in (1, 0))
    yield "Glass distances", *split, roles | {"score": ["distance"]}
    shoes = read("shoeprints.csv.gz")
    split = (shoes[(shoes.shoe_a % 4 // 2 == k) & (shoes.shoe_b % 4 // 2 == k)] for k in (1, 0))
    yield "Shoeprints, four scores", *split, {"score": list(shoes.columns[4:]), "label": "mated"}


def scores(model):
    print("| Scores | New cases | Ordinary | × 100 | × 1,000 | ÷ 100 |\n|---|--:|--:|--:|--:|--:|")
    for name, train, new, roles in score_tasks():
        train = train[[*roles["score"], roles["label"]]]
        es.calibrate(train, methods="logistic", bootstrap=0, save=model, force=True, **roles)
        shares = [
            (es.apply(model, times * new[roles["score"]]).withheld != "").mean()
            for times in (1, 100, 1000, 0.01)
        ]
        row(name, len(new), shares)


def measurement_tasks():
    """Each as (name, amounts with their `item`, how many of an item's rows are the control's)."""
    for name, file in (
        ("triplo", "glass-measurements.csv"),
        ("background", "glass-nfi-training.csv"),
    ):
        glass = read(file)
        yield f"NFI glass, {name}", (10 ** glass.iloc[:, 3:]).assign(item=glass.Item), 1
    zadora = read("glass-zadora.csv").groupby(["item", "fragment"], sort=False).mean()
    ids = pd.factorize(zadora.index.get_level_values(0))[0]
    yield "Zadora's glass", (10**zadora).reset_index(drop=True).assign(item=ids), 2
    vowels = read("vowels-pb52.csv").query("vowel == 'i'")
    yield "Formants of one vowel", vowels[["f0", "f1", "f2", "f3"]].assign(item=vowels.speaker), 1


def is_withheld(model, control, recovered):
    try:
        return es.apply(model, control=control, recovered=recovered).withheld[0] != ""
    except es.InputError:
        return True


def one_feature(rows, times, column):
    return rows.assign(**{rows.columns[column]: times * rows.iloc[:, column]})


def halved(frame, transform, file):
    """A model of the odd sources, and the rows of each even one."""
    options = {
        "methods": "mixture",
        "bootstrap": 0,
        "transform": transform,
        "save": file,
        "force": True,
    }
    despite = {"wild-measurement": "The data are taken as they were published."}
    es.compare(frame[frame.item % 2 == 1], source="item", despite=despite, **options)
    return es.load(file), [
        rows.drop(columns="item") for k, rows in frame.groupby("item") if k % 2 == 0
    ]


def grouping(file):
    """With the transform that `compare` chooses. The oxide is one feature 1.668 times too high."""
    print(
        "\n| Measurements | New cases | Two sources: withheld | One source: as fragments "
        "| Mixed recovered: as fragments | Mixed control: withheld | or cautioned | Oxide: unnamed |"
    )
    for name, frame, cut in measurement_tasks():
        model, new = halved(frame, None, file)
        found = []
        for k, rows in enumerate(new):
            other = new[k - len(new) // 2]
            oxide = one_feature(rows[cut:], 1.668, k % rows.shape[1])
            mixed = pd.concat([rows[cut:], other[cut:]])
            cases = (
                (other[:cut], rows[cut:]),
                (rows[:cut], mixed),
                (mixed, rows[:cut]),
                (rows[:cut], oxide),
            )
            plain, recovered, control, slip = (
                es.apply(model, control=a, recovered=b).iloc[0] for a, b in cases
            )
            found.append([
                plain.withheld != "",
                "groups" in plain,
                "groups" in recovered,
                control.withheld != "",
                control.withheld != "" or "fall into groups" in control.statement,
                slip.log10_lr < -1 and "every feature but" not in slip.statement,
            ])  # fmt: skip
        row(name, len(new), np.mean(found, axis=0))


def measurements(file):
    print(
        "\n| Measurements | New cases | Ordinary | Logs | × 100 | × 1,000 | One feature × 1,000 |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, frame, cut in measurement_tasks():
        for transform in ("log10", "none", "ilr"):
            model, new = halved(frame, transform, file)
            withheld = partial(is_withheld, model)
            found = []
            for k, rows in enumerate(new):
                column = k % rows.shape[1]
                forms = (
                    rows,
                    np.log10(rows),
                    100 * rows,
                    1000 * rows,
                    one_feature(rows, 1000, column),
                )
                found.append([withheld(x[:cut], x[cut:]) for x in forms])
            row(
                f"{name}, `{transform}`",
                len(new),
                np.mean(found, axis=0),
            )


def other_class(model):
    """The LR of target to non-target, where a spoof is in neither proposition."""
    dev, test = read("sasv-dev.csv"), read("sasv-eval.csv.gz")
    es.calibrate(dev, methods="logistic", bootstrap=0, save=model, force=True)
    found = es.apply(model, test, target="target", nontarget="nontarget").withheld != ""
    print(
        "\nSASV, target against non-target:",
        (100 * found.groupby(test.label).mean()).round(2).to_dict(),
    )


def row(name, count, shares):
    print(f"| {name} | {count:,} |", " | ".join(f"{100 * x:.1f}" for x in shares), "|", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", es.EvidstatWarning)
    tables = {table.__name__: table for table in (scores, other_class, measurements, grouping)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or tables:
            tables[name](Path(folder) / "model.json")
