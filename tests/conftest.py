import gc
import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from evidstat.validation.held_out import pairs
from evidstat_cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("EVIDSTAT_EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Python would spend seconds on searching the libraries' objects for garbage.
gc.set_threshold(100_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not os.environ.get("EVIDSTAT_DATA"):
        pytest.skip("EVIDSTAT_DATA is not set")
    return Path(os.environ["EVIDSTAT_DATA"]).absolute()


@pytest.fixture(autouse=True)
def blank_pictures(request, monkeypatch):
    """Every report builds its figures, but rendering them is slow, and left to tests marked `renders`."""
    if not request.node.get_closest_marker("renders"):
        blank = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
        monkeypatch.setattr("evidstat.report.plots.canvas.render", lambda figure, kind: blank)


@pytest.fixture(autouse=True)
def no_forks(monkeypatch):
    """The tests keep every core busy already. Those of forks undo this."""
    monkeypatch.setattr("evidstat.core.forks.is_safe_to_fork", lambda: False)


def _keep_mixtures_of(monkeypatch, fits, deals):
    monkeypatch.setattr(pairs, "FITS", fits)
    monkeypatch.setattr(pairs, "_MOST_DEALS", deals)


_USUAL_AVERAGES = pairs.FITS, pairs._MOST_DEALS


@pytest.fixture(scope="session", autouse=True)
def few_averages():
    """A kept model of measurements averages many slow fits. Tests of that ask for `all_averages`."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        _keep_mixtures_of(monkeypatch, 2, 2)
        yield


@pytest.fixture
def all_averages(monkeypatch):
    _keep_mixtures_of(monkeypatch, *_USUAL_AVERAGES)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(here):
    """Run the command, insisting on any exit `status` and on no traceback."""

    def run(*words, status=0, stdin=None):
        result = CliRunner(env={"EVIDSTAT_TRACEBACK": "1"}).invoke(
            main, list(map(str, words)), stdin, catch_exceptions=False
        )
        assert status in (None, result.exit_code), result.output
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture
def figures(cli):
    """Run the command for its JSON, which must be strict. It draws 20 replicates unless told."""

    def run(command, *words, **options):
        few = ["--bootstrap=20"] if command in ("calibrate", "compare", "evaluate") else []
        text = cli(command, *few, *words, "--json", "--no-report", **options).stdout
        return json.loads(text, parse_constant=pytest.fail)

    return run
