import json
from pathlib import Path

import pytest

import evidstat as es
from support import EXAMPLE, ROOT, quiet

pytestmark = quiet
MODELS = sorted((ROOT / "tests" / "io" / "models" / "v1").glob("*.json"))


@pytest.mark.parametrize("options", [[], ["--no-source", "--where", "channel!=phone"]])
def test_it_reads_as_evaluate_does_and_writes_nothing(cli, figures, options):
    found = json.loads(cli("inspect", EXAMPLE, "--json", *options).stdout)
    measured = figures("evaluate", EXAMPLE, "--bootstrap", 0, *options)
    assert found["kind"] == "table"
    assert all(found[key] == measured[key] for key in ("layout", "input", "counts"))
    assert not list(Path().iterdir())


def test_each_column_has_a_line(cli):
    lines = [line.split() for line in cli("inspect", EXAMPLE).stdout.splitlines()]
    assert ["label", "label", "text", "2", "nontarget,", "target"] in lines
    assert {"ignored", "score", "source"} <= {line[1] for line in lines if len(line) > 1}


@pytest.mark.parametrize("file", MODELS, ids=lambda file: file.stem)
def test_a_model(file):
    found = es.inspect(file)
    assert found.kind == "model"
    assert found.to_dict()["classes"] == json.loads(file.read_text())["classes"]
    assert es.load(file).title in str(found)
