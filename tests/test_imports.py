"""What each entry point loads, which import-linter cannot see."""

import runpy
import subprocess
import sys

import pytest

import evidstat
from support import EXAMPLE, ROOT

HEAVY = {"torch", "zuko", "sklearn", "statsmodels", "matplotlib", "pandas", "pyarrow", "scipy"}
COMMAND = "from evidstat_cli.main import main; main({}, standalone_mode=False)"


@pytest.mark.parametrize(
    ("code", "banned"),
    [
        ("import evidstat.aitchison; evidstat.Composition; evidstat.Evidence", HEAVY),
        ("import evidstat.metrics, evidstat.idempotence", HEAVY),
        (COMMAND.format(["calibrate", "--help"]), HEAVY | {"numpy"}),
        (COMMAND.format(["evaluate", str(EXAMPLE)]), {"torch", "sklearn"}),
        (
            COMMAND.format(["calibrate", str(EXAMPLE), "--methods", "lda", "--no-report"]),
            {"torch", "matplotlib"},
        ),
    ],
)
def test_light_imports(code, banned, here):
    script = f"{code}; import sys; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    loaded = set(run.stdout.splitlines()[-1].split())
    assert "evidstat" in loaded
    assert not loaded & banned


def test_every_public_name_resolves():
    assert all(getattr(evidstat, name) is not None for name in evidstat.__all__)
    assert not hasattr(evidstat, "nothing")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "file", sorted((ROOT / "benchmarks").glob("*.py")), ids=lambda file: file.stem
)
def test_every_benchmark_imports(file, monkeypatch, tmp_path):
    monkeypatch.setenv("EVIDSTAT_DATA", str(tmp_path))  # no benchmark reads its data on import
    assert runpy.run_path(str(file))["__doc__"]
