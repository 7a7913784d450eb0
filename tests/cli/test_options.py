"""Flags, keywords, help and provenance all follow from the declared options."""

import inspect
from pathlib import Path

import pytest

import evidstat as es
from evidstat_cli.main import main
from support import EXAMPLE, llr_frame, measurement_frame, quiet, refused

each_command = pytest.mark.parametrize("name", sorted(set(main.commands) - {"example", "app"}))


def flags_of(name):
    return [param for param in main.commands[name].params if param.opts[0].startswith("--")]


@each_command
def test_flags_and_keywords_agree(name):
    parameters = inspect.signature(getattr(es, name)).parameters.values()
    assert not [p for p in parameters if p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    keywords = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    flags = {flag.name: flag.default for flag in flags_of(name)}
    terminal_only = {"as_json", "details", "no_report", "no_source", "help_all"}
    assert set(flags) - terminal_only == set(keywords) - {"progress"}
    assert all(flags[key] == (value,) for key, value in keywords.items() if value)


@each_command
def test_help_fits_one_screen_and_help_all_has_every_option(cli, name):
    short = cli(name, "--help").stdout.splitlines()
    assert len(short) <= 30
    assert max(map(len, short)) <= 80
    assert any("--help-all" in line for line in short)
    topics, _, others = cli(name, "--help-all").stdout.partition("Other options:")
    flags = [flag.opts[0] for flag in flags_of(name)]
    assert [flag for flag in flags if f"\n  {flag} " not in topics] == ["--help-all"]
    assert "--help-all" in others


@pytest.mark.parametrize("name", ["calibrate", "evaluate", "compare"])
def test_help_starts_with_an_example_and_explains_the_cost(cli, name):
    _, _, example, *rest = cli(name, "--help").stdout.splitlines()
    assert example.startswith(f"  Example: evidstat {name} ")
    assert "in bits" in " ".join(rest)


def test_of_two_values_the_last_is_used_with_a_warning(cli):
    run = cli("inspect", EXAMPLE, "--target", "target", "--target", "nontarget")
    assert "--target takes one value" in run.stderr
    assert "Used the last, 'nontarget'" in run.stderr
    assert "Target: nontarget" in run.stdout
    assert "one value" not in cli("inspect", EXAMPLE, "--label=label", "--label=label").stderr
    assert "two values" in cli("inspect", EXAMPLE, "--limit=classes=3", "--limit=classes=4").stderr


@pytest.mark.parametrize(
    "words",
    [
        ["evaluate", EXAMPLE, "--key"],
        ["calibrate", EXAMPLE, "--test"],
        ["compare", EXAMPLE, "--background"],
        ["apply", "m.json", EXAMPLE, "--about"],
    ],
    ids=lambda words: words[-1],
)
def test_two_input_files_stop_the_command(cli, words):
    run = cli(*words, "a.csv", words[-1], "b.csv", status=2)
    assert f"{words[-1]} takes one value, and was given 'a.csv', 'b.csv'" in run.stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "keywords",
    [{"key": ["a", "b"]}, {"seed": -1}, {"bootstrap": 5}, {"scale": "log"}, {"delimiter": "x"}],
    ids=str,
)
def test_a_value_out_of_range_names_its_option(keywords):
    with pytest.raises(es.InputError) as caught:
        es.evaluate(EXAMPLE, **keywords)
    assert [caught.value.option] == list(keywords)


def test_a_misspelt_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="'sed'"):
        es.calibrate(EXAMPLE, sed=1)


@quiet
@pytest.mark.parametrize(
    ("command", "data", "method"),
    [(es.calibrate, llr_frame(), "lda"), (es.compare, measurement_frame(16), "normal")],
    ids=["calibrate", "compare"],
)
def test_progress_is_a_callback(here, command, data, method):
    heard = []
    command(data, methods=method, bootstrap=20, save="m", progress=lambda *call: heard.append(call))
    steps = list(dict.fromkeys(step for step, _, _ in heard))
    assert [step for step in steps if "mixed" not in step] == ["Fitting", "Measuring", "Refitting"]
    for name in steps:
        done, totals = zip(*(call[1:] for call in heard if call[0] == name), strict=True)
        assert (done[0], done[-1], len(set(totals))) == (0, totals[0], 1)
        assert list(done) == sorted(set(done))


@pytest.mark.parametrize("count", [19, 100_001])
def test_the_replicates_have_limits(count):
    with refused("--bootstrap"):
        es.evaluate("unread.csv", bootstrap=count)
