"""evidstat beside its peers in one run, with a check that their answers agree.

Usage: [EVIDSTAT_DATA=...] python benchmarks/speed.py [metrics logistic bootstrap ilr ...]
"""

import compileall
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV, ROCCH
from llreval.utils import tarnon_2_scoreslabels
from numpy.testing import assert_allclose
from skbio.stats import composition
from sklearn.linear_model import LogisticRegression

import evidstat as es
from evidstat.core.sources import Sources
from evidstat.metrics.operating import OperatingPoint
from evidstat.validation.bootstrap import Bootstrap
from evidstat.validation.setting import Setting
from evidstat.validation.totals import Sample
from measure import EVIDSTAT, allocated, command, timed
from simulation import two_sided

ROOT = Path(__file__).parents[1]
RELEASE = "8121c30"
IMPORTS = "import matplotlib.figure, pandas, pyarrow.csv, sklearn.base, torch, zuko"
PEER_EVALUATE = """
import sys, numpy as np, pandas as pd
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV, ROCCH
table = pd.read_csv(sys.argv[1])
scores, labels = table.score.to_numpy(), (table.label == "target").to_numpy().astype(int)
pav = PAV(scores, labels)
hull = ROCCH(pav)
print([float(v) for v in (cllr(scores[labels == 1], scores[labels == 0]), min_cllr(pav), hull.EER(),
                          hull.Bayes_error_rate(np.log(0.01 / 0.99)) / 0.01)])
"""
PEER_CALIBRATE = """
import sys, pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
table = pd.read_csv(sys.argv[1])
model = make_pipeline(StandardScaler(), MLPClassifier(random_state=0))
cross_val_predict(model, table[["asv_score", "cm_score"]], table.label,
                  cv=PredefinedSplit(table.fold), method="predict_proba")
"""


def row(work, peer, ours, theirs, outcome):
    print(f"| {work} | {peer} | {ours:.3g} s | {theirs:.3g} s | {outcome} |", flush=True)


def trials(count, share):
    rng = np.random.default_rng(0)
    is_target = rng.random(count) < share
    return rng.normal(np.where(is_target, 3, -3), 2.5), is_target


def our_measures(t, n):
    e = es.metrics.evaluate(t, n)
    return [e.cllr, e.cllr_min, e.eer, e.min_dcf(0.01)]


def peer_measures(t, n):
    pav = PAV(*tarnon_2_scoreslabels(t, n))
    hull = ROCCH(pav)
    return [cllr(t, n), min_cllr(pav), hull.EER(), hull.Bayes_error_rate(np.log(1 / 99)) / 0.01]


def metrics(_):
    for share in (0.01, 0.5):
        llr, is_target = trials(10**7, share)
        both = llr[is_target], llr[~is_target]
        ours, found = timed(lambda both=both: our_measures(*both), 5)
        theirs, expected = timed(lambda both=both: peer_measures(*both), 2)
        assert_allclose(found, expected, atol=1e-7)
        sorts = ours / timed(lambda llr=llr: np.sort(llr), 5)[0]
        memory = allocated(lambda b=both: our_measures(*b)) / allocated(
            lambda b=both: peer_measures(*b)
        )
        outcome = f"{theirs / ours:.1f}× faster, {memory:.0%} of the memory, {sorts:.1f} sorts"
        work = f"Cllr, Cllr-min, EER, minDCF; 1e7 trials, {share:.0%} targets"
        row(work, "llreval", ours, theirs, outcome)


def logistic(_):
    llr, y = trials(10**6, 0.1)
    x = 3 * llr[:, None] + 5
    ours, model = timed(lambda: es.Logistic().fit(x, y), 7)
    theirs, _ = timed(lambda: LogisticRegression(C=np.inf, class_weight="balanced").fit(x, y))
    exact = LogisticRegression(
        C=np.inf, class_weight="balanced", solver="newton-cholesky", tol=1e-14
    ).fit(x, y)
    gap = max(abs(model.coef_ - exact.coef_).max(), abs(model.intercept_ - exact.intercept_).max())
    assert gap < 1e-8
    row(
        "Logistic calibration, 1e6 scores",
        "scikit-learn",
        ours,
        theirs,
        f"{theirs / ours:.1f}× faster, within {gap:.0e}",
    )


def bootstrap(_):
    llr, codes, pairs = two_sided(np.random.default_rng(0), 200, per_source=25, per_pair=5)
    a, b = pairs.T

    def prepared():
        return Bootstrap(Sample(es.Evidence.from_llr(llr), codes), Sources(a, b, 200), 1000, seed=0)

    def replicates():
        point = OperatingPoint()
        return [
            [totals.cllr, totals.hull.cllr_min, totals.hull.eer, totals.hull.min_dcf(point)]
            for totals in prepared().totals(Setting([point]))
        ]

    def loop():
        draw, found = prepared().resampler.multiplicities(), []
        for _ in range(1000):
            m = draw()
            copies = np.where(a == b, m[a], m[a] * m[b])
            found.append(
                peer_measures(*(np.repeat(llr[codes == c], copies[codes == c]) for c in (0, 1)))
            )
        return found

    (ours, found), (theirs, expected) = timed(replicates), timed(loop, 1)
    assert_allclose(found, expected, atol=1e-6)
    row(
        "1,000 replicates by source, 1e5 trials",
        "a loop over llreval",
        ours,
        theirs,
        f"{theirs / ours:.1f}× faster",
    )


def ilr(_):
    for shape, name in (((10**6, 10), "1e6×10"), ((10**4, 1000), "1e4×1000")):
        x = es.aitchison.closure(np.random.default_rng(0).random(shape) + 0.01)
        (ours, found), (theirs, expected) = (
            timed(lambda f=f, x=x: f(x), 7) for f in (es.aitchison.ilr, composition.ilr)
        )
        assert_allclose(found, expected, atol=1e-10)
        row(f"ilr of {name}", "scikit-bio", ours, theirs, f"{theirs / ours:.1f}× faster")


def evaluate(folder):
    llr, is_target = trials(10**7, 0.1)
    table = pa.table({"score": llr.round(6), "label": np.where(is_target, "target", "nontarget")})
    pyarrow.csv.write_csv(table, folder / "big.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
    options = ["--bootstrap", 0, "--no-report", "--json"]
    ours, memory, output = command([*EVIDSTAT, "evaluate", folder / "big.csv", *options], 3)
    theirs, peer_memory, expected = command(
        [sys.executable, "-c", PEER_EVALUATE, folder / "big.csv"], 3
    )
    found = json.loads(output)
    assert_allclose(
        [found["cllr"], found["cllr_min"], found["eer"], found["dcf"][0]["min"]],
        json.loads(expected),
        atol=1e-7,
    )
    outcome = f"{theirs / ours:.1f}× faster, {memory / peer_memory:.0%} of the memory"
    row("`evaluate`, a 1e7-row CSV", "pandas and llreval", ours, theirs, outcome)


def calibrate(folder):
    if "EVIDSTAT_DATA" not in os.environ:
        print("| `calibrate` | not run: EVIDSTAT_DATA is not set | | | |")
        return
    path = Path(os.environ["EVIDSTAT_DATA"]) / "sasv-dev.csv"
    table = pd.read_csv(path)
    ours = command([*EVIDSTAT, "calibrate", path, "--out", folder / "report"], 2)[0]
    table.assign(fold=pd.read_csv(folder / "report/evidence.csv").fold).to_csv(folder / "folds.csv")
    theirs = command([sys.executable, "-c", PEER_CALIBRATE, folder / "folds.csv"], 2)[0]
    row(
        "`calibrate sasv-dev.csv`, with its report",
        "5-fold `MLPClassifier`",
        ours,
        theirs,
        f"{ours / theirs:.1f}× its time",
    )
    larger = pd.concat([table] * 10)
    larger[["asv_score", "cm_score"]] += np.random.default_rng(0).normal(0, 0.005, (len(larger), 2))
    larger.to_csv(folder / "larger.csv", index=False)
    tenfold = command([*EVIDSTAT, "calibrate", folder / "larger.csv", "--out", folder / "larger"])[
        0
    ]
    row(
        "The same, with ten times the rows",
        "the row above",
        tenfold,
        ours,
        f"{tenfold / ours:.1f}× its time",
    )


def main_job(folder):
    """The default run with its report, in turns with that of the last release and with the bare imports."""
    release = folder / "release"
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(release, filter="data")
    for tree in (release, ROOT):
        for package in ("evidstat", "cli"):
            compileall.compile_dir(tree / package, quiet=1)
    paths = f"PYTHONPATH={release}{os.pathsep}{release / 'cli'}"
    released = ["env", paths, sys.executable, "-P", "-m", "evidstat_cli"]
    files = [ROOT / "examples" / "scores.csv"]
    files += [Path(data) / "sasv-dev.csv" for data in [os.environ.get("EVIDSTAT_DATA")] if data]
    for file in files:
        runs = (
            [*EVIDSTAT, "calibrate", file, "--out", folder / "now"],
            [*released, "calibrate", file, "--out", folder / "before"],
            [sys.executable, "-c", IMPORTS],
        )
        ours, before, imports = np.min(
            [[command(run)[0] for run in runs] for _ in range(5)], axis=0
        )
        work = f"`calibrate {file.name}`, with its report"
        row(work, f"evidstat at {RELEASE}", ours, before, f"{ours / before:.2f}× its time")
        row("The same", "importing its libraries", ours, imports, f"{ours / imports:.1f}× its time")


def wide(folder):
    if "EVIDSTAT_DATA" not in os.environ:
        return
    data = Path(os.environ["EVIDSTAT_DATA"])
    ours, theirs = (
        command([*EVIDSTAT, "calibrate", data / name, *options, "--out", folder / name])[0]
        for name, *options in (["dialect-ivectors.csv.gz", "--source=recording"], ["sasv-dev.csv"])
    )
    row(
        "`calibrate dialect-ivectors`, 400 columns",
        "`sasv-dev.csv`",
        ours,
        theirs,
        f"{ours / theirs:.1f}× its time",
    )


def growth(_):
    """What ten times the size costs, on simulated data."""
    rng = np.random.default_rng(0)

    def conditions(count):
        room, label = rng.integers(count, size=20_000), rng.integers(2, size=20_000)
        score = rng.normal(2 * label + rng.normal(size=count)[room])
        frame = pd.DataFrame({"score": score, "label": label, "room": [f"r{k}" for k in room]})
        return lambda: es.calibrate(frame, methods="logistic", condition="room", bootstrap=0)

    def features(count):
        source = np.arange(80) // 4
        frame = pd.DataFrame(rng.normal(rng.normal(size=(20, count))[source], 3)).add_prefix("f")
        return lambda: es.compare(frame.assign(item=source), source="item", bootstrap=0)

    def parts(count):
        x = rng.dirichlet(np.full(count, 5), 200)
        return lambda: es.ILR("principal").fit(x)

    for work, job, size in (
        ("`--condition` of {:,} levels, 20,000 trials", conditions, 100),
        ("`compare` of {:,} features, 80 rows", features, 500),
        ('`ILR("principal")` of {:,} parts, 200 rows', parts, 300),
    ):
        with warnings.catch_warnings(action="ignore"):
            small, large = (timed(job(count), 2)[0] for count in (size, 10 * size))
        row(
            work.format(10 * size),
            "a tenth as many",
            large,
            small,
            f"{large / small:.1f}× its time",
        )


def start(_):
    ours = command([*EVIDSTAT, "--help"], 10)[0]
    theirs = command([sys.executable, "-c", "import numpy"], 10)[0]
    row("`evidstat --help`", "`import numpy`", ours, theirs, f"{ours / theirs:.1f}× its time")


if __name__ == "__main__":
    print("| Work | Peer | evidstat | Peer's time | Result |\n|---|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (
            metrics,
            logistic,
            bootstrap,
            ilr,
            evaluate,
            main_job,
            calibrate,
            wide,
            growth,
            start,
        ):
            if measure.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                measure(Path(scratch))
