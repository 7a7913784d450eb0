"""The command as a real process, where pipes, signals and exit statuses are real."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from evidstat import InputError
from evidstat.core.option_markup import shell_word
from evidstat.core.workers import prepare_worker
from evidstat_cli.main import main
from support import EXAMPLE, ROOT, blob_frame

COMMAND = [sys.executable, "-m", "evidstat_cli"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows has no such signal")


def test_the_example_of_a_whole_case_replaces_nothing(cli):
    cli("example", "--case")
    Path("case/coat.csv").unlink()
    assert "--force" in cli("example", "--case", status=2).stderr
    assert not Path("case/coat.csv").exists()


def test_the_example_is_the_one_in_the_repository(cli):
    cli("example")
    assert Path("scores.csv").read_bytes() == EXAMPLE.read_bytes()
    assert "--force" in cli("example", status=2).stderr


def test_the_recorded_call_repeats_the_run(figures):
    first = figures(
        "evaluate",
        EXAMPLE,
        "--no-source",
        "--p-target",
        0.2,
        "--require",
        "eer < 0.5",
        "--limit",
        "classes=9",
    )
    assert figures(*shlex.split(first["provenance"]["call"])[1:]) == first


def test_missing_files_and_unwritable_folders(cli):
    assert "Cannot read nowhere.csv" in cli("calibrate", "nowhere.csv", status=2).stderr
    Path("file").touch()
    assert (
        f"Cannot write file{os.sep}sub"
        in cli("calibrate", EXAMPLE, "--out", "file/sub", status=2).stderr
    )
    assert "Give one score file" in cli("evaluate", status=2).stderr


@pytest.mark.parametrize("sink", ["closed pipe", "/dev/full"])
@pytest.mark.parametrize("words", [["example", "-"], ["--help"]])
def test_output_that_cannot_be_written(sink, words):
    if sink == "closed pipe":
        other, out = os.pipe()
        os.close(other)
    elif Path(sink).exists():
        out = os.open(sink, os.O_WRONLY)
    else:
        pytest.skip(f"no {sink}")
    run = subprocess.run(
        [*COMMAND, *words], stdout=out, stderr=subprocess.PIPE, text=True, check=False
    )
    os.close(out)
    assert run.returncode == 2
    assert run.stderr.startswith("Error: cannot write the output")
    assert len(run.stderr.splitlines()) == 1


def stopped(stop):
    """The status and stderr of a run that is stopped as its workers start, and which outlive it."""
    words = [*COMMAND, "calibrate", "-", "--jobs", "2"]
    streams = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, text=True, start_new_session=True, **streams) as run:
        with run.stdin:  # so many columns that each fold's flow gets a process
            blob_frame(3, 10).to_csv(run.stdin, index=False)
        run.stdin = None
        while run.poll() is None and len(psutil.Process(run.pid).children()) < 3:
            time.sleep(0.1)
        time.sleep(1)
        children = psutil.Process(run.pid).children()
        workers = [child for child in children if "popen_loky" in " ".join(child.cmdline())]
        assert len(workers) == 2
        stop(run, workers)
        errors = run.communicate(timeout=60)[1]
    return run.returncode, errors, psutil.wait_procs(workers, timeout=10)[1]


@posix_only
@pytest.mark.parametrize(
    "stop",
    [lambda run, _: os.killpg(run.pid, signal.SIGINT), lambda run, _: run.terminate()],
    ids=["Ctrl-C", "SIGTERM"],
)
def test_a_stop_leaves_nothing_behind(here, stop):
    assert stopped(stop) == (130, "Interrupted. No file was left half-written.\n", [])
    assert not list(here.iterdir())


def test_a_killed_worker(here):
    status, errors, survivors = stopped(lambda _, workers: workers[0].kill())
    assert (status, len(errors.splitlines()), survivors) == (2, 1, [])
    assert "--jobs 1" in errors


def test_the_workers_end_with_a_run_that_is_killed(here):
    def kill(run, _):
        run.kill()
        run.wait()

    assert stopped(kill)[2] == []


def test_a_worker_that_has_no_error_stream_gets_one(monkeypatch):
    monkeypatch.setattr("sys.stderr", None)
    monkeypatch.setattr("threading.Thread.start", lambda thread: None)
    prepare_worker(os.getpid())
    with sys.stderr:
        assert sys.stderr.fileno() > 2


def test_a_pytorch_that_cannot_load_is_named(cli, here, monkeypatch):
    (here / "torch.py").write_text(
        "raise OSError('[WinError 126] Error loading c10.dll')", encoding="utf-8"
    )
    monkeypatch.syspath_prepend(here)
    for name in [name for name in sys.modules if name == "torch" or name.startswith("evidstat.nn")]:
        monkeypatch.delitem(sys.modules, name)
    errors = cli("calibrate", EXAMPLE, "--methods=cda", "--jobs=1", "--no-report", status=2).stderr
    assert "c10.dll" in errors and "Visual C++" in errors


def test_redirected_output_keeps_every_letter(here):
    Path("f.csv").write_text(
        "Łódź,label\n1.5,target\n0.5,target\n-1.5,nontarget\n-2.5,nontarget", "utf-8"
    )
    code_page = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Łódź" in subprocess.check_output([*COMMAND, "inspect", "f.csv"], env=code_page).decode()


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"\\server\share\a.csv", r'"\\server\share\a.csv"'),
        ("C:\\reports\\", r'"C:\reports\\"'),
        ("he paid $5!", '"he paid $5!"'),
        ('a 2" pane', '"a 2"" pane"'),
        ("eer<5%", '"eer<5%"'),
        ("%PATH%", '""^%"PATH%"'),
    ],
)
def test_a_word_is_quoted_as_cmd_needs(word, typed):
    assert shell_word(word, "win32") == typed
    if os.name == "nt" and "%PATH" not in word:  # Wine's cmd expands a variable past a caret
        command = f'"{sys.executable}" -c "import sys; print(sys.argv[1])" {typed}'
        assert subprocess.check_output(command, shell=True, text=True).strip() == word


def test_even_a_fault_of_ours_is_not_status_1(monkeypatch):
    monkeypatch.setattr("evidstat.workflows.example.example_csv", lambda: 1 / 0)
    run = CliRunner().invoke(main, ["example", "-"], catch_exceptions=False)
    assert (run.exit_code, len(run.stderr.splitlines())) == (2, 1)
    assert "ZeroDivisionError" in run.stderr


@pytest.mark.parametrize("option", ["--hp", "--hd", "--verbal-scale", "--score"])
def test_an_option_that_is_not_text(cli, option):
    models = ROOT / "tests" / "io" / "models" / "v1"
    run = cli("apply", models / "lda.json", models / "cases.csv", option, "caf\udce9", status=2)
    assert run.stderr.startswith(f"Error: {option} holds a byte that is not UTF-8")


def test_the_example_opens_with_no_note(cli):
    assert cli("calibrate", EXAMPLE, "--methods=lda", "--bootstrap=20", "--no-report").stderr == ""


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), InputError("The disk is full.")])
def test_a_run_that_ends_after_saving_says_so(cli, monkeypatch, failure):
    def fail(*_):
        raise failure

    monkeypatch.setattr("evidstat.report.files.folder.write_folder", fail)
    words = "calibrate", EXAMPLE, "--methods=lda", "--bootstrap=0", "--save=m.json"
    assert cli(*words, status=None).stderr.count("The model was saved to m.json") == 1
    assert "was saved" not in cli(*words, status=2).stderr


def test_an_output_is_never_the_input_under_another_name(cli):
    cli("example")
    if not Path("Scores.CSV").exists():  # as it does where the system ignores case
        os.link("scores.csv", "Scores.CSV")
    assert (
        "replace the input"
        in cli("calibrate", "scores.csv", "--save=Scores.CSV", "--force", status=2).stderr
    )


@pytest.mark.parametrize(
    "words",
    [
        ["calibrate", ""],
        ["calibrate", EXAMPLE, "--out="],
        ["calibrate", EXAMPLE, "--save", " "],
        ["example", ""],
    ],
)
def test_an_empty_path_is_refused(cli, here, words):
    assert "is empty" in cli(*words, status=2).stderr
    assert not list(here.iterdir())


def test_a_case_report_is_written_where_the_locale_is_ascii(here):
    Path("c.csv").write_text("case,score\nÄ-1,0.5\n", encoding="utf-8")
    model = ROOT / "tests/app/folders/v1/models/0001-Voices/model.json"
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run(
        [*COMMAND, "apply", model, "c.csv", "--report=r"],
        env=ascii_only,
        check=True,
        capture_output=True,
    )
    name = "case-u00C4-1.html" if sys.platform == "linux" else "case-Ä-1.html"
    assert "Ä-1" in Path("r", name).read_text(encoding="utf-8")


@posix_only
def test_a_hang_up_stops_a_run_as_sigterm_does(cli, monkeypatch):
    monkeypatch.setattr(
        "evidstat.workflows.example.example_csv", lambda: signal.raise_signal(signal.SIGHUP)
    )
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        pytest.skip("the tests run under nohup")
    assert "Interrupted" in cli("example", status=130).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_arrow_reserves_few_addresses(here, monkeypatch):
    script = (
        "import sys; from evidstat_cli.main import main; main(sys.argv[1:], standalone_mode=False);"
        "print(open('/proc/self/status').read().partition('VmPeak:')[2].split()[0])"
    )

    def megabytes():
        command = [sys.executable, "-c", script, "inspect", EXAMPLE]
        return int(subprocess.check_output(command).split()[-1]) / 1024

    monkeypatch.setenv("MIMALLOC_ARENA_RESERVE", "1GiB")  # Arrow's own choice
    usual = megabytes()
    monkeypatch.delenv("MIMALLOC_ARENA_RESERVE")
    assert megabytes() < usual - 500
