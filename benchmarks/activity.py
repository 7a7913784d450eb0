"""The figures of docs/results.md, on the NFI's glass in EVIDSTAT_DATA.

The odd sources validate the model. Simulated break-ins are put together from the even ones.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import evidstat as es
from datasets import read
from measure import timed

CASES = 600  # under each proposition
GROUPS, SIZES, TRANSFERRED = [0.6, 0.25, 0.1, 0.05], [0.7, 0.3], [0.2, 0.3, 0.5]
SURVEY = {"groups": {0: 60, 1: 25, 2: 10, 3: 5}, "sizes": {1: 70, 2: 30}, "grounds": "Simulated."}


def model_and_sources():
    names = "glass-nfi-duplo.csv", "glass-measurements.csv", "glass-nfi-training.csv"
    control, recovered, background = (read(name).drop(columns=["id", "Piece"]) for name in names)
    with tempfile.TemporaryDirectory() as folder:
        es.compare(
            control[control.Item % 2 == 1],
            recovered=recovered[recovered.Item % 2 == 1],
            background=background,
            methods="mixture",
            bootstrap=0,
            despite={"wild-measurement": "The data are taken as they were published."},
            save=Path(folder, "model.json"),
        )
        model = es.load(Path(folder, "model.json"))
    sides = [
        {item: rows.drop(columns="Item") for item, rows in frame.groupby("Item") if item % 2 == 0}
        for frame in (control, recovered)
    ]
    return model, [
        (rows, sides[1][item]) for item, rows in sides[0].items() if len(sides[1].get(item, ())) > 1
    ]


def weighed(model, controls, fragments, transfer, background):
    finding: dict = {"transfer": {"broke": dict.fromkeys(controls, transfer), "unconnected": {}}}
    if fragments:
        finding |= {"model": model, "control": controls, "recovered": pd.concat(fragments)}
    else:
        finding["nothing_found"] = True
    finding |= {"background": background, "grounds": "Simulated."}
    return es.weigh(
        {"propositions": {"broke": "he did", "unconnected": "he did not"}, "finding": [finding]}
    )


def log10_lrs(model, sources, broke, rng):
    """That of sources, and those of activities under three sets of assumptions. None says nothing."""
    window, *others = (sources[k] for k in rng.choice(len(sources), len(GROUPS), replace=False))
    sizes = 1 + rng.choice(len(SIZES), rng.choice(len(GROUPS), p=GROUPS), p=SIZES)
    fragments = [source[1][:size] for source, size in zip(others, sizes, strict=False)]
    if broke and (count := rng.choice(len(TRANSFERRED), p=TRANSFERRED)):
        fragments.append(window[1][:count])
    true = {"group_probabilities": GROUPS, "size_probabilities": SIZES, "grounds": "Simulated."}
    results = []
    for transfer, background in (
        ({"probabilities": TRANSFERRED}, true),
        ({"none": 0.2, "mean": 1.6}, SURVEY),
        ({"none": 0.05, "mean": 8}, SURVEY),
    ):
        try:
            results.append(weighed(model, {"window": window[0]}, fragments, transfer, background))
        except (
            es.InputError
        ):  # the likeliest grouping has no chance in a survey that is given as a list
            results.append(None)
    of_sources = results[1] and results[1].findings[0]["results"]
    first = of_sources[0]["log10_lr"] if of_sources else 0.0
    return [first, *(result and result.log10_lr for result in results)]


def main():
    model, sources = model_and_sources()
    rng = np.random.default_rng(0)
    broke, unconnected = (
        np.array([log10_lrs(model, sources, truth, rng) for _ in range(CASES)], dtype=float)
        for truth in (True, False)
    )
    print(f"{len(sources)} sources\n| LR | Cllr | No LR | Unconnected, with an LR over 10 |")
    names = "Of sources", "True assumptions", "Fitted curves", "A transfer that is far too high"
    for name, first, second in zip(names, broke.T, unconnected.T, strict=True):
        cost = es.metrics.cllr(*(np.log(10) * np.nan_to_num(side) for side in (first, second)))
        print(
            f"| {name} | {cost:.3f} | {np.isnan([first, second]).mean():.1%} | {(second > 1).mean():.1%} |"
        )
    ranged = {
        "none": {"value": 0.1, "low": 0.05, "high": 0.3},
        "mean": {"value": 8, "low": 4, "high": 15},
    }
    controls = {str(k): source[0] for k, source in enumerate(sources[:3])}
    fragments = [source[1][:2] for source in sources[:6]]
    seconds, _ = timed(lambda: weighed(model, controls, fragments, ranged, SURVEY).to_dict())
    print(f"A dozen fragments and three controls, with every range: {seconds:.1f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore", es.EvidstatWarning)
    main()
