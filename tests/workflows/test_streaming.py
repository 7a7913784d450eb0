import os
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import evidstat as es
from evidstat.io import parts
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
    assert "no intervals" in result.stdout
    assert "certain and wrong at parts/0.csv.gz, line" in result.stderr
    assert "DET plot" in Path("reports/parts/report.html").read_text()
    assert "cannot take --by" in cli("evaluate", "parts", "--by", "x", status=2).stderr
    assert "named twice" in cli("evaluate", "parts", "parts/1.parquet", status=2).stderr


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
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    )
    with cluster, Client(cluster) as client:
        client.register_plugin(DieOnce(str(here / "died")))
        assert_same(es.evaluate(folder, scheduler=cluster.scheduler_address), frame)
        assert (here / "died").exists()
        Path("parts/z.csv").write_text("score,label\noops,target\n")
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


def test_two_systems_are_not_pooled_in_silence(here):
    frame = llr_frame().assign(segment=range(200))
    frame.to_csv("a.csv", index=False)
    frame.assign(score=2 * frame.score).to_csv("b.csv", index=False)
    frame.assign(segment=frame.segment + 200).to_csv("c.csv", index=False)
    assert "begin with the same trials" in es.evaluate(["a.csv", "b.csv"]).warnings[0]
    assert not es.evaluate(["a.csv", "c.csv"]).warnings
