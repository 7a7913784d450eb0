"""The simulated examples, as drafts that are filled in already."""

from io import BytesIO

from evidstat.app.folder.drafts import PASTE, TYPE, Draft, Drafts, GivenTable
from evidstat.app.forms.calls import ROWS
from evidstat.app.forms.entering import give_file
from evidstat.workflows.example import case_files, conclusions_csv, example_csv, measurements_csv

_VALIDATIONS = {
    "scores": (example_csv, "Simulated speakers", "One speaker.", {}),
    "measurements": (
        measurements_csv,
        "Simulated glass",
        "One pane of glass.",
        {},
    ),
    "conclusions": (
        conclusions_csv,
        "Simulated examiners",
        "One pair of prints.",
        {"condition": ["examiner"]},
    ),
}


def fill_validation(drafts: Drafts, draft: Draft) -> None:
    make, title, source, values = _VALIDATIONS[draft.task]
    draft.example, draft.tables = True, [GivenTable("data")]
    draft.words = {
        "title": title,
        "population": "Simulated data, for practice only.",
        "source": source,
    }
    draft.values |= values
    draft.criteria = {"cost": "0.6"}
    give_file(drafts, draft, draft.tables[0], f"{draft.task}.csv", BytesIO(make().encode()))
    _remember(draft)


def fill_case(draft: Draft, columns: list[str], example: str) -> None:
    """For the model of an `example`, which takes these `columns`."""
    files = {
        name.removesuffix(".csv"): text.replace(",", "\t") for name, text in case_files().items()
    }
    draft.words = {"grounds": "The case is simulated in the same way as the validation."}
    if example == "measurements":
        draft.words |= {"id": "G-1", "exhibits": "A window, a door, a coat and a pair of jeans"}
        sides = {"window": "control", "door": "control", "coat": "recovered", "jeans": "recovered"}
        draft.tables = [
            GivenTable(side, PASTE, name, text=files[name]) for name, side in sides.items()
        ]
    elif example == "scores":
        draft.words |= {"id": "V-1", "exhibits": "Three questioned and two known recordings"}
        draft.tables = [GivenTable("data", PASTE, text=files["recordings"])]
        propositions = {
            "hp": ["the suspect is the speaker"],
            "hd": ["another person is the speaker"],
        }
        draft.values = {ROWS: ["pair"], **propositions}
    else:
        draft.words |= {"id": "P-1", "exhibits": "A mark, and the suspect's print"}
        known = {"conclusion": "Identification", "examiner": "E07"}
        draft.tables = [GivenTable("data", TYPE, cells=[[known.get(name, "") for name in columns]])]
    _remember(draft)


def _remember(draft: Draft) -> None:
    draft.example_entries = {
        field: dict(getattr(draft, field)) for field in ("values", "words", "criteria")
    }
