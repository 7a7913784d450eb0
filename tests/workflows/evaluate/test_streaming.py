import os
import threading
import time
from pathlib import Path

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import evidstat as es
from evidstat.io.streaming import parts
from support import llr_frame, quiet

pytestmark = quiet


def split(frame, count=6):
    Path("parts").mkdir()
    for k, rows in enumerate(np.array_split(np.arange(len(frame)), count)):
        part = frame.iloc[rows]
        part.to_parquet(f"parts/{k}.parquet") if k % 2 else part[["label", "score"]].to_csv(
            f"parts/{k}.csv.gz", index=False
        )
    return "parts"


def assert_same(streamed, frame, **options):
    found, expected = streamed.to_dict(), es.evaluate(frame, bootstrap=0, **options).to_dict()
    exact = (
        "counts",
        "cllr_min",
        "eer",
        "dcf",
        "accuracy",
        "misleading_targets",
        "misleading_nontargets",
    )
    expected = expected | {"dcf": [own | {"threshold": None} for own in expected["dcf"]]}
    assert {key: found[key] for key in exact} == {key: expected[key] for key in exact}
    assert found["cllr"] == pytest.approx(expected["cllr"], rel=1e-13)


@pytest.mark.parametrize("sizes", [(500, 9000), (9000, 4000)])
@pytest.mark.parametrize(
    "arrange",
    [lambda f: f, lambda f: f.sort_values("label", ignore_index=True), lambda f: f.round(1)],
)
def test_parts_give_the_in_memory_figures(here, monkeypatch, sizes, arrange):
    monkeypatch.setattr(parts, "_ALWAYS_KEPT", 50)
    frame = arrange(llr_frame(*sizes))
    assert_same(es.evaluate(split(frame), preset="sre21"), frame, preset="sre21")


def test_it_says_what_it_lacks(cli):
    frame = llr_frame()
    frame.loc[frame.label.eq("target").idxmax(), "score"] = -np.inf
    result = cli("evaluate", split(frame), "--require", "eer<0.5")
    assert "no intervals" in Path("reports/parts/summary.txt").read_text("utf-8")
    assert f"certain and wrong at {Path('parts/0.csv.gz')}, line" in result.stderr
    assert "DET plot" in Path("reports/parts/report.html").read_text("utf-8")
    assert "cannot take --by" in cli("evaluate", "parts", "--by", "x", status=2).stderr
    assert "named twice" in cli("evaluate", "parts", "parts/1.parquet", status=2).stderr


def local_cluster(workers):
    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=workers, threads_per_worker=1, silence_logs=50, **places)


class DieOnce(WorkerPlugin):
    """Ends the first worker process to start its seventh task."""

    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **_):
        if finish == "executing":
            self.seen = getattr(self, "seen", 0) + 1
            if self.seen == 7 and not os.path.lexists(self.marker):
                Path(self.marker).touch()
                os._exit(1)


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_loses_a_worker(here):
    frame = llr_frame(500, 9000)
    folder = split(frame, 12)
    with local_cluster(2) as cluster, Client(cluster) as client:
        client.register_plugin(DieOnce(str(here / "died")))
        assert_same(es.evaluate(folder, scheduler=cluster.scheduler_address), frame)
        assert (here / "died").exists()
        Path("parts/z.csv").write_text("score,label\noops,target\n", encoding="utf-8")
        with pytest.raises(es.InputError, match=r"z\.csv, line 2"):
            es.evaluate(folder, scheduler=cluster.scheduler_address)


def test_parts_with_no_rows_are_passed_over(here):
    frame = llr_frame()
    folder = split(frame)
    frame[:0].to_parquet("parts/-.parquet")
    frame[:0].to_csv("parts/9.csv", index=False)
    result = es.evaluate(folder)
    assert_same(result, frame)
    assert "2 parts with no rows" in result.notes[0]


@pytest.mark.parametrize("ids", [["utterance"], ["model", "test"], []])
def test_two_systems_are_not_pooled_in_silence(here, ids):
    def part(name, first, seed, scale=1):
        row = np.arange(first, first + 200)
        names = {"utterance": [f"u{k}" for k in row], "model": row // 10, "test": row % 10}
        frame = llr_frame(seed=seed).assign(**{column: names[column] for column in ids})
        frame = frame.sample(frac=1, random_state=scale) if ids else frame
        frame.assign(score=scale * frame.score).reset_index(drop=True).to_csv(name)
        return name

    (said,) = es.evaluate([part("a.csv", 0, 0), part("b.csv", 0, 0, scale=2)]).warnings
    assert "a.csv and b.csv seem to hold the same trials" in said
    assert "--system" in said
    assert not es.evaluate(["a.csv", part("c.csv", 200, 1)]).warnings


def test_a_table_that_is_passed_over_is_named(here):
    folder = split(llr_frame())
    Path("parts/_SUCCESS").touch()
    assert not es.evaluate(folder).warnings
    llr_frame(seed=1).to_csv("parts/_b.csv")
    assert "Passed over '_b.csv'" in es.evaluate(folder).warnings[0]


def test_chosen_rows(here):
    frame = llr_frame().assign(room=np.repeat(["hall", "attic"], 100))
    for name, part in frame.groupby("room"):
        part.to_csv(f"{name}.csv", index=False)
    files = ["attic.csv", "hall.csv"]
    result = es.evaluate(files, where="room=hall")
    assert_same(result, frame[:100])
    assert "left out 100 rows" in result.notes[0]
    with pytest.raises(es.InputError, match="never holds 'hal'"):
        es.evaluate(files, where="room!=hal")


class Stall(WorkerPlugin):
    """Keeps every task from ending, and leaves a mark when the first has started."""

    def __init__(self, marker):
        self.marker = marker

    def setup(self, worker):
        from evidstat.workflows.evaluate import cluster

        cluster._run = lambda *_: (Path(self.marker).touch(), time.sleep(2))


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_cannot_do_the_work(cli, here, monkeypatch):
    def error():
        run = cli("evaluate", "parts", "--scheduler", cluster.scheduler_address, status=2)
        (line,) = run.stderr.splitlines()
        return line

    def lose_the_scheduler():
        while not (here / "started").exists():
            time.sleep(0.05)
        cluster.sync(cluster.scheduler.close, timeout=0.1)

    split(llr_frame())
    monkeypatch.setattr("evidstat.workflows.evaluate.cluster._SECONDS_TO_CONNECT", 2)
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "2s"})
    with impatient, local_cluster(1) as cluster:
        with monkeypatch.context() as other:
            old = {"scheduler": {"packages": {"distributed": "2020.1"}}}
            other.setattr(Client, "get_versions", lambda _: old)
            assert "is version 2020.1" in error()
        with monkeypatch.context() as other:
            other.setattr("evidstat.workflows.evaluate.cluster.__version__", "9.9")
            assert "lacks evidstat 9.9" in error()
        with Client(cluster) as client:
            client.register_plugin(Stall(str(here / "started")))
        threading.Thread(target=lose_the_scheduler, daemon=True).start()
        assert "was lost" in error()
