"""A model's standing: what marks it as drifted, what lifts that, and what must not."""

import json
import shutil
from io import BytesIO

import pandas as pd
import pytest

from evidstat.app.folder.standing import Standings, verdict_of
from support import quiet, speaker_trials

pytestmark = quiet
MODEL = "0001-Voices"  # of the released format, fitted to speaker_trials() with four decimals


def new_trials(*seeds, shift=0.0):
    trials = pd.concat(map(speaker_trials, seeds), ignore_index=True)
    return trials.assign(score=trials.score + shift)


def own_trials(folder):
    return pd.read_csv(folder / "validations" / MODEL / "simulated.csv")


def check(visitor, trials, fields=(), model=MODEL):
    return visitor.run_on(trials, "check-scores", fields, model=model)


def withheld(visitor, model=MODEL):
    return list(visitor.weigh(model=model).summary["withheld"])


def kept(visitor, trials, name, method="logistic"):
    validation = visitor.run_on(trials, "scores", {"methods": method})
    return visitor.post(f"/validations/{validation.id}/keep", name=name).location.rpartition("/")[2]


@pytest.fixture
def drift(visitor):
    drift = check(visitor, new_trials(7, 8, shift=-4))
    assert verdict_of(drift) == "drifted"
    return drift


@pytest.mark.parametrize("is_released", [True, False])
def test_only_a_sound_check_lifts_a_drift(visitor, folder, is_released):
    own = own_trials(folder) if is_released else new_trials(20)
    model = MODEL if is_released else kept(visitor, own, "New", "lda")
    drifted, sound = new_trials(7, 8, shift=-4), new_trials(9, 10, 11)
    check(visitor, drifted[drifted.room == "hall"], model=model)
    attempts = [
        (drifted.sample(72, random_state=0), {}),
        (own.sample(frac=1, random_state=0), {}),
        (own[::2], {}),
        (sound[sound.room == "attic"], {}),
        (sound, {"criterion-cost": "0.01"}),
    ]
    for trials, fields in attempts:
        later = check(visitor, trials, fields, model)
        assert Standings(visitor.laboratory.records).of(later).drift
    assert withheld(visitor, model) == ["model-drifted"]
    assert verdict_of(check(visitor, sound, model=model)) == "holds"
    assert withheld(visitor, model) == []


def test_a_drift_follows_the_model_and_its_data_but_not_its_folder(visitor, folder, drift):
    models = folder / "models"
    shutil.copytree(models / MODEL, models / "0002-Copy")
    (models / MODEL).rename(models / "0003-Renamed")
    assert withheld(visitor, "0002-Copy") == withheld(visitor, "0003-Renamed") == ["model-drifted"]
    shutil.rmtree(models)
    visitor.post(f"/validations/{MODEL}/keep", name="Again")
    assert withheld(visitor, "0001-Again") == ["model-drifted"]
    sibling = kept(visitor, own_trials(folder).sample(frac=1, random_state=0), "Other method")
    assert withheld(visitor, sibling) == ["model-drifted"]
    assert withheld(visitor, kept(visitor, new_trials(21), "New data")) == []


@pytest.mark.parametrize("damaged", ["record.json", "report/results.json"])
def test_a_check_that_cannot_be_read_withholds_until_it_is_withdrawn(
    visitor, folder, drift, damaged
):
    path = folder / "checks" / drift.id / damaged
    path.write_bytes(path.read_bytes()[:100])
    assert withheld(visitor) == ["check-unreadable"]
    act = {"act": f"checks/{drift.id}"}
    assert visitor.post(f"/models/{MODEL}/decide", act).status_code == 400
    visitor.post(f"/models/{MODEL}/decide", act | {"reason-0": "No backup has it."})
    assert withheld(visitor) == [] and path.exists()


def test_earlier_cases_show_a_drift_and_a_withdrawn_check_no_longer_counts(visitor, drift):
    assert "Its model drifted later" in visitor.get("/").text
    assert "written before that" in visitor.get("/cases/0001-A-17-v1").text
    visitor.post(f"/checks/{drift.id}/withdraw", reason="The scores were of another system.")
    assert "of another system" in visitor.page_of(drift) + visitor.report_of(drift)
    assert "drifted later" not in visitor.get("/").text
    assert withheld(visitor) == []


def test_a_drift_in_a_released_folder_stands(visitor, folder):
    """A check is marked as that release marked a drift. A later one of that release lifts nothing."""
    first = folder / "checks" / "0001-later-csv"
    shutil.copytree(first, folder / "checks" / "0002-later-csv")
    for name, part in (("record.json", "summary"), ("report/results.json", "drift")):
        saved = json.loads((first / name).read_text("utf-8"))
        saved[part]["drifted"] = True
        (first / name).write_text(json.dumps(saved), encoding="utf-8")
    assert withheld(visitor) == ["model-drifted"]
    check(visitor, new_trials(9, 10, 11))
    assert withheld(visitor) == []


def test_a_retired_model_weighs_nothing_even_if_it_is_imported_again(visitor, folder):
    id = visitor.start("case-scores", model=MODEL)
    visitor.post(f"/models/{MODEL}/decide", act="retired", reason="New microphones.")
    visitor.send(id, "run", {"word-id": "C-1", "table-0-way": "type", "table-0-cell": "1"})
    assert visitor.wait(id) is None and "is retired" in visitor.draft(id).problem.text

    content = (folder / "models" / MODEL / "model.json").read_bytes()
    shutil.rmtree(folder / "models")
    fields = {"name": "Guest", "reason": "From the archive."}
    refusal = visitor.post("/import", fields, file=(BytesIO(content[:500]), "cut.json"))
    assert refusal.status_code == 400 and "scratch" not in refusal.text
    address = visitor.post("/import", fields, file=(BytesIO(content), "m.json")).location
    page = visitor.get(address).text
    assert all(text in page for text in ("Retired", "New microphones.", "From the archive."))
    visitor.post(f"{address}/decide", act="put back in use", reason="The old ones are back.")
    assert withheld(visitor, "0001-Guest") == []
