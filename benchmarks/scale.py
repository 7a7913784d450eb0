"""Streamed `evaluate` on simulated Parquet parts, with its address space capped at 2 GiB; and on Dask.

Usage: python benchmarks/scale.py [MILLIONS OF TRIALS]
"""

import json
import sys
import tempfile
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from distributed import LocalCluster
from numpy.testing import assert_allclose

import evidstat as es
from measure import EVIDSTAT, command, timed

PART_ROWS = 5_000_000

if __name__ == "__main__":
    count = int(sys.argv[1]) * 10**6 if len(sys.argv) > 1 else 10**8
    rng, targets, nontargets = np.random.default_rng(0), [], []
    with tempfile.TemporaryDirectory() as folder:
        for part in range(count // PART_ROWS):
            is_target = rng.random(PART_ROWS) < 0.01
            llr = rng.normal(np.where(is_target, 3, -3), 2.5)
            table = pa.table({"score": llr, "label": is_target.astype(np.int8)})
            pyarrow.parquet.write_table(table, f"{folder}/{part}.parquet")
            targets.append(llr[is_target])
            nontargets.append(llr[~is_target])
        seconds, peak, output = command(
            [*EVIDSTAT, "evaluate", folder, "--json", "--no-report"], cap=2 << 30
        )
        streamed = partial(es.evaluate, folder, stream=True)
        places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=2, threads_per_worker=1, **places) as cluster:
            on_cluster = timed(partial(streamed, scheduler=cluster.scheduler_address), 2)[0]
        plain = timed(streamed, 2)[0]
    print(f"In one program: {plain:.1f} s streamed, {on_cluster:.1f} s on two local Dask workers.")
    found, whole = (
        json.loads(output),
        es.metrics.evaluate(np.concatenate(targets), np.concatenate(nontargets)),
    )
    exact = [found["cllr_min"], found["eer"], found["dcf"][0]["min"], found["dcf"][0]["actual"]]
    assert exact == [whole.cllr_min, whole.eer, whole.min_dcf(), whole.act_dcf()]
    assert_allclose(found["cllr"], whole.cllr, rtol=1e-13)
    print(
        f"{count:.0e} trials, 1% targets: {seconds:.1f} s, peak {peak / 2**20:.0f} MiB; the "
        "in-memory figures agree."
    )
