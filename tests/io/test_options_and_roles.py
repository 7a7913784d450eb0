"""No option changes a role that it does not name, and the advice of a refusal leads to a result."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import evidstat as es
from support import (
    amounts_frame,
    blobs,
    codes_of,
    llr_frame,
    quiet,
    read,
    refused,
    saved,
    speaker_trials,
)

pytestmark = quiet
RNG = np.random.default_rng(0)
PLAIN = llr_frame()


def languages():
    _, y, logs = blobs(4)
    frame = pd.DataFrame(logs[:, :3], columns=["eng", "fra", "deu"])
    return frame.assign(
        spoken=np.array(["eng", "fra", "deu", "oos"])[y], voice=RNG.choice(["f", "m"], 400)
    )


def test_a_filtered_score_stays_a_score(here):
    frame = PLAIN.assign(
        face_score=np.where(PLAIN.index < 9, -999, PLAIN.score / 2 + RNG.random(200))
    )
    trials = read(saved(frame.to_csv(index=False)), where="face_score!=-999")
    assert (trials.roles.scores, len(trials.codes)) == (("score", "face_score"), 191)


@pytest.mark.parametrize("where", ["spoken!=oos", "spoken=eng,fra,deu"])
def test_a_filtered_label_stays_the_label(where):
    assert read(languages(), where=where).classes == ("deu", "eng", "fra")
    with refused("--label voice or --label spoken"):
        read(languages().rename(columns={"eng": "x", "fra": "y", "deu": "z"}), where=where)


def test_a_filtered_feature_stays_a_feature():
    frame = amounts_frame(20)
    result = es.compare(frame, where=f"K!={frame.K[0]}", methods="normal", folds=3, bootstrap=0)
    assert result.run.roles.features == ("K", "L", "M")


def test_a_column_that_is_ignored_has_no_role():
    frame = speaker_trials().rename(columns={"a": "speaker"}).drop(columns="b")
    roles = read(frame.assign(cm_score=frame.score + 0.5), ignore=["speaker", "cm_score"]).roles
    assert (roles.scores, roles.sources) == (("score",), ())
    assert set(roles.ignored) == {"speaker", "cm_score", "room"}
    found = es.compare(amounts_frame(20), ignore="K", methods="normal", folds=3, bootstrap=0)
    assert found.run.roles.features == ("L", "M")
    for options, said in (
        ({"ignore": "rom"}, "no column"),
        ({"ignore": "score", "score": "score"}, "both"),
    ):
        with pytest.raises(es.InputError, match=said):
            read(frame, **options)


def test_an_attack_that_starts_each_id_is_no_source(here):
    attacks = np.where(
        PLAIN.label == "target", "-", RNG.choice(["VC_1", "VC_2", "SS_1", "SS_2"], 200)
    )
    rows = zip(
        attacks,
        PLAIN.label.map({"target": "bonafide", "nontarget": "spoof"}),
        PLAIN.score,
        strict=True,
    )
    lines = [
        f"{a.replace('-', 'human')}/u{k} {a} {label} {score}"
        for k, (a, label, score) in enumerate(rows)
    ]
    assert read(saved("\n".join(lines))).roles.sources == ()


def test_sources_that_differ_only_by_case_bring_a_warning():
    frame = amounts_frame(20)
    frame.loc[:1, "item"] = "G0"
    assert "ids-differ-by-case" in codes_of(
        es.compare(frame, methods="normal", folds=3, bootstrap=0)
    )
    speakers = [f"{'sS'[k % 7 == 0]}{k % 20}" for k in range(200)]
    assert "ids-differ-by-case" in codes_of(read(PLAIN.assign(speaker=speakers)))
    assert "ids-differ-by-case" not in codes_of(read(PLAIN.assign(speaker=np.char.lower(speakers))))


def test_a_summarys_word_in_another_sense_is_read():
    frame, quick = amounts_frame(20), {"methods": "normal", "folds": 3, "bootstrap": 0}
    assert es.compare(
        frame.assign(size=["average", "large", "large", "small"] * 20), **quick
    ).passed
    means = frame.groupby("item", as_index=False).mean().round(1).assign(kind="average")
    with pytest.raises(es.InputError, match="marks a summary"):
        es.compare(pd.concat([frame.assign(kind="reading"), means]), **quick)


def test_many_errors_at_the_eer_are_not_called_few():
    frame = llr_frame(300, 300)
    assert "few-errors" not in codes_of(
        es.evaluate(frame.assign(score=frame.score + 20), bootstrap=0)
    )


def refusals():
    pairs, words = speaker_trials(), PLAIN.label.map({"target": "cat", "nontarget": "dog"})
    ids = pairs.assign(a=[f"x{id}" for id in pairs.a], b=[f"x{id}" for id in pairs.b])
    noisy = PLAIN.label.eq("target") ^ (PLAIN.index % 9 == 0)
    yield PLAIN.assign(truth=PLAIN.label.sample(frac=1, random_state=0).to_numpy())
    yield PLAIN.drop(columns="label").assign(
        **{"my kind": words, "other kind": words[::-1].to_numpy()}
    )
    yield PLAIN.assign(label=words)
    yield PLAIN.assign(label=(PLAIN.score > 0).astype(int), second=noisy.astype(int))
    yield ids.drop(columns=["label", "room"]).rename(columns={"a": "left", "b": "right"})
    yield PLAIN.assign(speaker=PLAIN.index % 20, item=PLAIN.index % 23, person=PLAIN.index % 29)
    yield PLAIN.assign(model=PLAIN.index % 20 + 50, test=PLAIN.index % 23, source=PLAIN.index % 7)
    yield "\n".join(
        f"{k * k % 97} {round(9 * s)} {label}" for k, (s, label) in enumerate(PLAIN.to_numpy())
    )


@pytest.mark.parametrize("table", list(refusals()), ids=lambda table: "")
def test_following_the_advice_reaches_a_result(cli, table):
    file = saved(table if isinstance(table, str) else table.to_csv(index=False))
    words, quick = [], ["--bootstrap=0", "--no-report"]
    for _ in range(3):
        run = cli("evaluate", file, *words, *quick, status=None if words else 2)
        if run.exit_code == 0:
            return
        advice = re.findall(
            r'--[a-z]+ (?:"[^"]+"|(?!or |and )[^\s;]*[^\s.,;])(?=[.,;]| or |$)', run.stderr
        )
        assert advice, run.stderr
        words += shlex.split(advice[0])
    pytest.fail(f"{words} did not help: {run.stderr}")
