"""Every released name, keyword, default, flag and JSON key that the manual shows is still there.

released.json lists them, and a release adds its own to that file.
"""

import inspect
import json
import re
from pathlib import Path

import pandas as pd
import pytest

import evidstat as es
from evidstat_cli.main import main
from support import blob_frame, grades, llr_frame, measurement_frame, quiet

RELEASED = Path(__file__).with_name("released.json")


def parameters(function):
    """Each parameter with its default, and with its position if it can be given by position."""
    found, keywords = [], 0
    for place, own in enumerate(inspect.signature(function).parameters.values()):
        default = "" if own.default is own.empty else f"={own.default!r}"
        if own.kind is own.KEYWORD_ONLY:
            keywords += 1
        at = "" if own.kind is own.KEYWORD_ONLY else f" at {place - keywords}"
        # The default methods may grow, and none may go.
        default = re.sub(",blend|,cosine", "", default)
        found += dict.fromkeys([own.name + default + at, own.name + at])  # it may gain a default
    return found


def signatures():
    found = {}
    for module in (es, es.aitchison, es.idempotence, es.metrics, es.nn):
        found[module.__name__] = sorted(module.__all__)
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.isclass(thing):
                if issubclass(thing, Exception):
                    continue
                for member, method in inspect.getmembers(thing, inspect.isroutine):
                    ours = (getattr(method, "__module__", None) or "").startswith("evidstat")
                    if ours and not member.startswith("_"):
                        found[f"{name}.{member}"] = parameters(method)
            if callable(thing):
                found[f"{module.__name__}.{name}"] = parameters(thing)
    return found


def flags():
    return {
        name: [
            flag + repeats
            for option in command.params
            for flag in option.opts
            for repeats in ("", " ..." * option.multiple)
        ]
        for name, command in main.commands.items()
    }


def key_paths(value, path=""):
    """The dotted path of every key, with the items of a list merged."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}{key}"
            yield from key_paths(item, f"{path}{key}.")
    elif isinstance(value, list):
        for item in value:
            yield from key_paths(item, path)


def results():
    two = llr_frame().assign(room=["a", "b"] * 100)
    three = blob_frame(3, 3).set_axis(["ash", "birch", "cedar", "label"], axis=1)
    x, y, _ = grades(200)
    two.to_csv("two.csv", index=False)
    options = {"bootstrap": 20, "require": "cllr<9"}
    return {
        "calibrate": es.calibrate(two, methods="lda", by="room", save="m.json", **options),
        "evaluate": es.evaluate(two, by="room", **options),
        "evaluate, three classes": es.evaluate(three, **options),
        "evaluate, streamed": es.evaluate("two.csv", stream=True),
        "ordinal": es.ordinal(pd.DataFrame(x).assign(grade=y), methods="polr"),
        "compare": es.compare(measurement_frame(20), methods="normal", save="c.json", **options),
        "evaluate, a model": es.evaluate(llr_frame(seed=1), model="m.json", **options),
        "inspect": es.inspect("two.csv"),
        "inspect, a model": es.inspect("m.json"),
        "inspect, a model from compare": es.inspect("c.json"),
    }


def json_keys():
    documents = {name: result.to_dict() for name, result in results().items()}
    documents["model"] = json.loads(Path("m.json").read_text("utf-8"))
    documents["model from compare"] = json.loads(Path("c.json").read_text("utf-8"))
    return {name: sorted(set(key_paths(document))) for name, document in documents.items()}


def attributes():
    frame, network = blob_frame(), {"max_steps": 1, "random_state": 0}
    fits = (es.lda, es.qda, es.logistic, es.spline)
    things = {fit.__name__: fit("kind ~ .", frame) for fit in fits}
    things["blend"] = es.blend("kind ~ .", frame, **network)
    things["cda"] = es.cda("kind ~ .", frame, **network)
    things["copoc"] = es.copoc("kind ~ .", frame, order=["ash", "birch", "cedar"], **network)
    things["Evidence"] = evidence = things["lda"].evidence(frame)
    things["Explanation"] = things["lda"].explain(frame)
    things["ILR"] = es.ILR().fit([[1, 2], [2, 1]])
    things["Composition"] = es.Composition([1, 2])
    things["Evaluation"] = es.metrics.evaluate([1], [0])
    things["CalibratedNormal"] = es.idempotence.CalibratedNormal([[1.0]])
    for test in (es.idempotence.calibration_test, es.idempotence.gaussian_test):
        things[test.__name__] = test(evidence, frame.kind)
    return {
        name: [member for member in dir(thing) if not member.startswith("_")]
        for name, thing in (things | results()).items()
    }


@quiet
@pytest.mark.parametrize("kind", [signatures, flags, json_keys, attributes])
def test_nothing_released_is_missing(here, kind):
    released, found = json.loads(RELEASED.read_text("utf-8"))[kind.__name__], kind()
    missing = {name: set(items) - set(found.get(name, ())) for name, items in released.items()}
    assert {name: items for name, items in missing.items() if items} == {}
