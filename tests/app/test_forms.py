"""What is entered becomes the right options, and what is wrong is said in the page's terms."""

import re
from io import BytesIO

import pytest

from evidstat.app.forms.calls import keywords_of
from evidstat.app.forms.criteria import rules_of, verdict_in_words
from evidstat.app.forms.cures import in_page_terms
from evidstat.app.forms.tasks import TASKS
from evidstat.core.errors import InputError
from support import ROOT, marked_texts, measurement_frame, quiet, speaker_trials

pytestmark = quiet
MODEL = "0001-Voices"


def uploaded(visitor, frame, task="scores", **fields):
    id = visitor.start(task, **fields)
    return visitor.send(
        id, "update", {"add-data": (BytesIO(frame.to_csv(index=False).encode()), "t.csv")}
    )


def with_roles(visitor, draft, action="update", **roles):
    fields = {f"role-{draft.preview['columns'].index(name)}": role for name, role in roles.items()}
    return visitor.send(draft.id, action, draft.values | fields)


@pytest.mark.parametrize("task", ["scores", "measurements", "conclusions"])
def test_an_example_is_read_and_has_a_field_for_every_option(visitor, task):
    draft = visitor.draft(visitor.start(task, example="yes"))
    assert draft.problem is None
    pages = visitor.get(f"/drafts/{draft.id}").text
    assert with_roles(visitor, draft, "confirm").is_confirmed
    pages += visitor.get(f"/drafts/{draft.id}").text
    assert set(TASKS[task].declarations) - {"data"} <= set(
        re.findall(r'name="(?:add-)?(\w+)"', pages)
    )
    assert not re.findall(r" --[a-z]+", pages)
    own_words = re.sub(
        r"<table.*?</table>|<ul id=.roles.*?</ul>|<dl class=.counts.*?</dl>", "", pages, flags=re.S
    )
    own_words = re.sub(r"<option.*?</option>|<[^>]*>|&#39;.*?&#39;", " ", own_words, flags=re.S)
    assert (
        re.findall(
            r"(?i).{20}\b(?:targets?|labels?|features?|trials?|key|NaN|COL)\b.{20}", own_words
        )
        == []
    )


def test_nothing_runs_before_the_reading_is_confirmed_as_it_was_shown(visitor):
    draft = uploaded(visitor, speaker_trials())
    assert not visitor.send(draft.id, "run", step="run").is_started
    assert not with_roles(visitor, draft, "confirm", room="by").is_confirmed
    assert with_roles(visitor, visitor.draft(draft.id), "confirm").is_confirmed
    assert not with_roles(visitor, visitor.draft(draft.id), room="").is_confirmed


def test_a_changed_role_states_only_its_own_option(visitor):
    trials = speaker_trials()
    draft = uploaded(
        visitor, trials.assign(other=trials.score.sample(frac=1, random_state=0).to_numpy())
    )
    draft = with_roles(visitor, draft, score="score", other="score")
    assert keywords_of(draft) == {"data": "t.csv", "score": ["other"]}, (
        "it replaces the guessed one"
    )
    assert draft.preview["also_changed"] == {"score": ""}
    draft = with_roles(visitor, draft, score="score")
    assert sorted(keywords_of(draft)["score"]) == ["other", "score"]
    draft = with_roles(visitor, draft, a="", b="", score="")
    assert keywords_of(draft) == {
        "data": "t.csv",
        "score": ["other"],
        "ignore": ["score"],
        "source": False,
    }
    draft = with_roles(visitor, draft, a="source")
    assert draft.preview["sources"] == 30
    assert visitor.send(draft.id, "confirm", draft.values).is_confirmed


def test_roles_that_were_given_outlast_an_error(visitor):
    frame = measurement_frame().rename(columns={"item": "what"})
    draft = uploaded(visitor, frame.assign(where=frame.what), "measurements")
    assert draft.problem.field == "roles"
    draft = with_roles(visitor, draft, M="ignore")
    assert draft.problem and draft.preview["roles"] == {"M": ["ignore"]}
    draft = with_roles(visitor, draft, what="source")
    assert draft.preview["roles"] == {
        "K": ["feature"],
        "L": ["feature"],
        "what": ["source"],
        "M": ["ignore"],
    }


def test_a_second_system_makes_the_first_file_one_too(visitor):
    trials = speaker_trials().drop(columns="room").drop_duplicates(["a", "b"])
    draft = uploaded(visitor, trials, "evaluation")
    other = BytesIO(trials.assign(score=trials.score / 2).to_csv(index=False).encode())
    draft = visitor.send(draft.id, "update", {"add-systems": (other, "half.csv")})
    assert keywords_of(draft) == {"systems": {"t": "t.csv", "half": "half.csv"}}
    assert draft.problem is None and draft.preview["roles"]["half"] == ["score"]
    assert visitor.send(draft.id, "remove-1").files == ["t.csv"]


def test_a_page_that_is_out_of_date_changes_nothing(visitor):
    draft = uploaded(visitor, speaker_trials())
    later = with_roles(visitor, draft, room="by")
    answer = visitor.post(f"/drafts/{draft.id}", revision=draft.revision, action="confirm")
    assert visitor.draft(draft.id) == later
    assert "out of date" in visitor.get(answer.location).text


@pytest.mark.parametrize(
    ("fields", "field"),
    [({"table-0-text": "score\n1"}, "word-id"), ({"word-id": "B-1"}, "table-0")],
)
def test_an_incomplete_case_is_kept_with_its_error_at_the_field(visitor, fields, field):
    id = visitor.start("case-scores", model=MODEL)
    draft = visitor.send(id, "run", fields | {"table-0-way": "paste", "hp": "it is so"})
    assert (draft.problem.field, draft.is_started) == (field, False)
    assert (
        f'id="{field}-error"' in (page := visitor.get(f"/drafts/{id}").text) and "it is so" in page
    )


def test_criteria_in_words():
    rules = rules_of({"cost": "0,3", "false-support": "2.5", "strongest": "300"})
    assert rules == ["cllr<0.3", "misleading_nontargets<2.5%", "issued_upper>=2.477122"]
    stored = {"criterion": rules[2], "system": "lda", "value": 3, "passed": True, "shortfall": ""}
    assert verdict_in_words(stored).endswith("is at least 300: met, it is 1,000.")
    assert "could not be measured" in verdict_in_words(stored | {"value": None, "passed": False})


@pytest.mark.parametrize(
    "limits", [{"cost": "5"}, {"equal-error": "1,000"}, {"strongest": "1,000.000"}, {"cost": "x"}]
)
def test_a_limit_that_may_not_be_what_was_meant_is_refused(limits):
    with pytest.raises(InputError) as refused:
        rules_of(limits)
    assert refused.value.option == f"criterion-{next(iter(limits))}"


def test_a_limit_is_read_as_people_write_it():
    for text in ("10 000", "10,000", "10.000", "10'000", "1e4"):
        assert rules_of({"strongest": text}) == ["issued_upper>=4"]
    assert rules_of({"equal-error": "5%"}) == rules_of({"equal-error": "5 %"}) == ["eer<5%"]


def test_no_message_names_a_flag_on_a_page():
    texts = marked_texts()
    assert len(texts) > 200
    for task in TASKS.values():
        assert [text for text in texts if re.search("--[a-z]|`", in_page_terms(text, task))] == []
    assert in_page_terms("'`--label`' is no class.", TASKS["scores"]) == "'`--label`' is no class."


def test_each_change_of_the_laboratorys_words_is_a_new_file(visitor):
    words, scale = (
        visitor.laboratory.own_words,
        {"least": ["1", "10", ""], "phrase": ["none", "some", ""]},
    )
    fields = scale | {
        "laboratory": "South",
        "decimal_mark": ",",
        "thousands_mark": " ",
        "report.cost": "Loss",
    }
    for version in (1, 2):
        fields["version"] = version
        assert visitor.post("/laboratory", fields).status_code == 303
    stale = visitor.post("/laboratory", fields | {"version": 1, "laboratory": "Stale"})
    assert "changed elsewhere" in stale.text and 'value="Stale"' in stale.text
    assert (words.version, words.current().say("report", "cost")) == (2, "Loss")
    for fault, field in (
        ({"least": ["2", "10"]}, "scale"),
        ({"statement.lr": "Strong."}, "statement.lr"),
    ):
        answer = visitor.post("/laboratory", fields | {"laboratory": "Typed"} | fault)
        assert f'id="{field}-error"' in answer.text and 'value="Typed"' in answer.text
    with (ROOT / "examples" / "about-de.toml").open("rb") as german:
        visitor.post("/laboratory", fields, wording=(german, "de.toml"))
    assert (words.version, words.current().language, words.current().text("laboratory")) == (
        3,
        "de",
        "South",
    )


def test_a_doubt_holds_the_columns_until_it_is_settled_or_has_a_reason(visitor):
    draft = uploaded(visitor, speaker_trials().replace({"target": "oak", "nontarget": "elm"}))
    page = visitor.get(f"/drafts/{draft.id}").text
    assert "do not say which class a high LR supports" in page
    assert 'name="reason-target-assumed"' in page
    assert not visitor.send(draft.id, "confirm").is_confirmed
    assert visitor.send(draft.id, "update", target="oak").problem is None

    reason = {"reason-target-assumed": "Neither matters."}
    assert visitor.send(draft.id, "update", reason).problem is None
    assert 'value="Neither matters."' in visitor.get(f"/drafts/{draft.id}").text
    draft = visitor.send(draft.id, "confirm", reason)
    assert draft.is_confirmed
    assert keywords_of(draft)["despite"] == {"target-assumed": "Neither matters."}


def test_the_field_that_settles_a_doubt_is_unfolded(visitor):
    trials = speaker_trials()
    trials.loc[::40, "score"] = -99
    page = visitor.get(f"/drafts/{uploaded(visitor, trials).id}").text
    assert 'name="reason-maybe-failures"' in page
    folds = re.findall(r"<details[^>]* open>.*?</details>", page, re.S)
    assert any('name="failure"' in fold for fold in folds)


def test_a_replaced_file_keeps_no_roles_and_none_of_an_examples_texts(visitor):
    draft = visitor.draft(visitor.start("conclusions", example="yes"))
    draft.words["title"] = "My own"
    visitor.laboratory.drafts.save(draft)
    own = BytesIO(speaker_trials().to_csv(index=False).encode())
    draft = visitor.send(draft.id, "update", draft.values | {"table-0-file": (own, "mine.csv")})
    assert (draft.words, draft.criteria, draft.example) == ({"title": "My own"}, {}, False)
    assert draft.problem is None and "condition" not in draft.values


def test_german_adds_no_propositions_and_the_page_overrules_what_a_model_remembers(visitor):
    visitor.post("/laboratory", {"ready-made": "de", "version": 1, "laboratory": "Süd"})
    trials = speaker_trials(3)
    validation = visitor.run_on(trials, "scores", {"methods": "lda"})
    model = visitor.post(f"/validations/{validation.id}/keep", name="Neu").location.rpartition("/")[
        2
    ]
    german = visitor.report_of(visitor.weigh(model=model))
    assert 'lang="de"' in german and "Süd" in german and "Hülse" not in german
    visitor.post("/laboratory", {"ready-made": "en", "version": 2})
    english = visitor.report_of(visitor.weigh(model=model))
    assert "times more probable" in english and "Süd" not in english
