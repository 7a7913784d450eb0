import shutil
from contextlib import chdir

import pytest

import evidstat as es
from evidstat.workflows.example import break_in_case, case_files
from support import saved


@pytest.fixture(scope="session")
def laboratory(tmp_path_factory):
    """The simulated files, and small models of glass, of voices and of three classes."""
    folder = tmp_path_factory.mktemp("laboratory")
    with chdir(folder), pytest.warns(es.EvidstatWarning):
        for name, text in (case_files() | {"case.toml": break_in_case()}).items():
            saved(text, name)
        quick = {"folds": 3, "bootstrap": 0}
        es.compare("panes.csv", methods="normal", save="glass.json", **quick)
        es.calibrate("scores.csv", methods="logistic", save="voice.json", **quick)
        es.calibrate("attacks.csv", methods="lda", save="three.json", **quick)
    return folder


@pytest.fixture(autouse=True)
def files(laboratory, here):
    shutil.copytree(laboratory, here, dirs_exist_ok=True)
