import base64
import codecs
import errno
import os
import re
import signal
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

import evidstat as es
from evidstat.core.signals import STOPS, handled
from evidstat.report.files import folder
from support import blobs, by_class, llr_frame, pictures, quiet

pytestmark = quiet
FILES = {"report.html": "page", folder.SUMMARY: "summary"}


def report(classes, bootstrap=20):
    x, y, _ = blobs(len(classes), rows=40)
    frame = pd.DataFrame(x, columns=["<i>a", "b"]).assign(label=np.array(classes)[y])
    return (
        es.calibrate(frame, methods="lda,qda", bootstrap=bootstrap)
        .write_report("out")
        .read_text("utf-8")
    )


@pytest.mark.parametrize("classes", [["<b>", "$a_$", "_x"], ["=1+1", "话者"]])
@pytest.mark.renders
def test_labels_stay_text(here, classes):
    page = report(classes)
    assert "<i>" not in page
    assert page.count("<b>") == page.count("</b>") == len(pictures(page))
    assert any(all(label in picture for label in classes) for picture in pictures(page))
    assert set(pd.read_csv("out/evidence.csv").label) == {re.sub("^=", "'=", c) for c in classes}


@pytest.mark.renders
def test_the_page_is_self_contained_and_explains_each_plot(here):
    frame = llr_frame()
    frame.to_csv("s.csv", index=False)
    result = es.calibrate("s.csv", methods="lda,logistic", bootstrap=20, out="out")
    page = Path("out/report.html").read_text("utf-8")
    assert not re.search(r"<script|<link|https?:", page)
    assert page.index("Conclusion") < page.index("<table>")
    assert result.run.files["s.csv"] in page
    captions = re.findall(r"<figcaption><b>(.*?)</b> (.*?)</figcaption>", page)
    assert all(len(reading) > 50 for _, reading in captions)
    for title in (
        "Tippett",
        "DET",
        "cross-entropy",
        "PAV",
        "score to LR",
        "evidence of the evidence",
        "Q-Q",
    ):
        assert any(title in name for name, _ in captions)


@pytest.mark.renders
def test_many_classes_stay_readable(here):
    page = report([chr(65 + k) for k in range(26)], bootstrap=0)
    assert "The 15 hardest of 325 pairs" in page
    assert len(pictures(page)) < 12
    assert len(Path("out/summary.txt").read_text("utf-8").splitlines()) < 60


@pytest.mark.renders
def test_the_size_does_not_grow_with_the_trials(here):
    sizes = [
        es.evaluate(llr_frame(n, 4 * n), bootstrap=0).write_report(f"o{n}").stat().st_size
        for n in (2000, 100_000)
    ]
    assert sizes[1] < 1.5 * sizes[0]


def test_only_our_own_unedited_files_are_replaced(here):
    folder.write_folder(here, FILES | {folder.EVIDENCE: "old"}, [], force=False)
    Path("notes.txt").write_text("mine", encoding="utf-8")
    folder.write_folder(here, FILES, [], force=False)
    assert {p.name for p in here.iterdir()} == {*FILES, "notes.txt", ".evidstat.json"}
    Path(folder.SUMMARY).write_text("edited", encoding="utf-8")
    with pytest.raises(es.InputError, match="edited since"):
        folder.write_folder(here, FILES, [], force=False)
    with pytest.raises(es.InputError, match="its own input"):
        folder.write_folder(here, FILES, [folder.SUMMARY], force=True)
    assert Path(folder.SUMMARY).read_text("utf-8") == "edited"


def test_a_full_disk_leaves_the_old_report(here, monkeypatch):
    folder.write_folder(here, FILES, [], force=False)
    before, calls = {p.name: p.read_text("utf-8") for p in here.iterdir()}, iter(range(9))

    def fsync(_):
        if next(calls) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(es.InputError, match="No space left"):
        folder.write_folder(here, dict.fromkeys(FILES, "new"), [], force=False)
    assert {p.name: p.read_text("utf-8") for p in here.iterdir()} == before


@pytest.mark.parametrize("stop", STOPS)
def test_a_stop_waits_for_the_whole_report(here, monkeypatch, stop):
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *both: (replace(*both), signal.raise_signal(stop)))
    with pytest.raises(KeyboardInterrupt), handled(STOPS, signal.default_int_handler):
        folder.write_folder(here, FILES, [], force=True)
    assert {p.name for p in here.iterdir()} == {*FILES, ".evidstat.json"}


@pytest.mark.parametrize("files", [FILES | {folder.EVIDENCE: "new"}, FILES], ids=["new", "stale"])
def test_a_locked_file_leaves_the_old_report(here, monkeypatch, files):
    folder.write_folder(here, {"report.html": "old", folder.EVIDENCE: "old"}, [], force=False)
    before = {p.name: p.read_text("utf-8") for p in here.iterdir()}

    def locked(operation):
        def guarded(*paths):
            if any(Path(path).name == folder.EVIDENCE for path in paths):
                raise PermissionError(errno.EACCES, "It is being used by another process")
            operation(*paths)

        return guarded

    with monkeypatch.context() as windows:
        windows.setattr("evidstat.io.writing._WAITS", (0, 0))
        windows.setattr(os, "replace", locked(os.replace))
        windows.setattr(os, "unlink", locked(os.unlink))
        with pytest.raises(es.InputError, match=r"evidence\.csv: .* Close it"):
            folder.write_folder(here, files, [], force=False)
    assert {p.name: p.read_text("utf-8") for p in here.iterdir()} == before
    folder.write_folder(here, files, [], force=False)
    assert Path("report.html").read_text("utf-8") == "page"


def test_csv_files_keep_their_accents_in_excel(cli):
    frame = llr_frame().replace({"target": "même", "nontarget": "différent"})
    frame.to_csv("s.csv", index=False)
    quick = ("--methods=lda", "--bootstrap=0")
    cli("calibrate", "s.csv", *quick, "--target", "même", "--save", "m", "--out", "o")
    cli("apply", "m", "s.csv", "--out", "applied.csv")
    for name in ("o/evidence.csv", "applied.csv"):
        assert Path(name).read_bytes().startswith(codecs.BOM_UTF8)
        assert pd.read_csv(name).label.equals(frame.label)
    assert cli("apply", "m", "s.csv").stdout.startswith("score,")


@pytest.mark.renders
def test_the_users_matplotlib_settings_do_not_reach_a_report(here):
    result = es.evaluate(llr_frame(), bootstrap=0)
    theirs = {"text.usetex": True, "font.size": 30, "axes.facecolor": "k", "savefig.bbox": "tight"}
    with matplotlib.rc_context(theirs):
        styled = result.write_report("styled").read_text("utf-8")
        assert matplotlib.rcParams["font.size"] == 30
    plain = result.write_report("plain").read_text("utf-8")
    assert re.findall('src="[^"]+"', styled) == re.findall('src="[^"]+"', plain)


def test_replacing_another_report_is_said(cli):
    Path("b").mkdir()
    for seed, name in enumerate(("s.csv", "b/s.csv")):
        llr_frame(seed=seed).to_csv(name, index=False)
    runs = ["evaluate s.csv", "evaluate s.csv --seed 1", "evaluate b/s.csv"]
    runs.append("calibrate b/s.csv --methods lda")
    said = [cli(*line.split(), "--bootstrap", 0).stderr for line in runs]
    assert ["Replaced the report" in text for text in said] == [False, False, True, True]
    assert "(evidstat evaluate b/s.csv" in said[-1]
    assert "Replaced" not in Path("reports/s/report.html").read_text("utf-8")


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.renders
def test_every_figure_is_a_file_and_can_be_drawn_alone(here, classes):
    x, y, _ = blobs(classes, 1, rows=40)
    result = es.calibrate(pd.DataFrame({"score": x[:, 0], "label": y}), methods="lda", bootstrap=0)
    page = result.write_report("out").read_text("utf-8")
    files = sorted(Path("out/figures").glob("*.svg"))
    assert len(files) == len(pictures(page))
    for file in files:
        assert file.relative_to("out").as_posix() in folder.FIGURES
        assert base64.b64encode(file.read_bytes()).decode() in page
    assert result.plot("det").axes[0].get_ylabel() == "Misses (%)"
    with pytest.raises(es.InputError, match="Choose from 'intervals', 'side-by-side'"):
        result.plot("roc")


def test_the_curves_as_points_and_no_stale_figure(here):
    frame = llr_frame()
    es.calibrate(frame, methods="lda", bootstrap=0, out="out")
    es.evaluate(frame, bootstrap=0, out="out")
    assert not Path("out/figures/score-to-lr.svg").exists()
    tippett, det = (pd.read_csv(f"out/figures/{name}.csv") for name in ("tippett", "det"))
    targets, nontargets = by_class(frame)
    cuts = tippett.log10_lr.to_numpy()[:, None] * np.log(10) + 1e-9
    assert len(tippett) == 200
    assert np.allclose(tippett.targets_above, (targets > cuts).mean(axis=1))
    assert np.allclose(tippett.nontargets_above, (nontargets > cuts).mean(axis=1))
    eer = np.interp(0, det.p_miss - det.p_false_alarm, det.p_miss)
    assert eer == pytest.approx(es.metrics.eer(targets, nontargets))
