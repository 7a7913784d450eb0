"""What a later ``evaluate --model`` found, read from its results for a case report to cite."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evidstat.core.errors import InputError
from evidstat.frozen.drift import CANNOT_TELL, DRIFTED, HOLDS
from evidstat.frozen.validation_record import Cost
from evidstat.io.formats.stored import unreadable
from evidstat.io.reading import FilePath

# In place of a check of its own, the app's record may hold these against a model.
CONCERN = "evidstat-concern"
SAME_DATA, UNREADABLE = "same data drifted", "check unreadable"


@dataclass(frozen=True)
class LaterCheck:
    """`cost` is that of the LRs as issued. A concern has none, and stands as the `verdict`."""

    file: str
    sha256: str
    verdict: str
    trials: int = 0
    cost: Cost | None = None
    passed: bool = True
    within_scope: bool = True
    date: str = ""

    @classmethod
    def read(cls, path: FilePath, model_sha256: str | None) -> "LaterCheck":
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            raise unreadable(str(path), error) from None
        try:
            results = json.loads(content)
            check = cls(Path(path).name, hashlib.sha256(content).hexdigest(), "")
            if results.get("format") == CONCERN and results["concern"] in (SAME_DATA, UNREADABLE):
                judged, check = results["model"], replace(check, verdict=results["concern"])
            else:
                judged, check = (
                    results["provenance"]["model"]["sha256"],
                    _with_findings(check, results),
                )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            cause = f"{path} does not hold the results of `evidstat evaluate --model`."
            cure = "Give `--checked` the results.json in that command's report folder."
            raise InputError(cause, cure, option="checked") from None
        if judged is None or judged != model_sha256:
            cause = f"{path} is the check of another model, going by their hashes."
            cure = "Give `--checked` a check of this model file, or leave it out."
            raise InputError(cause, cure, option="checked")
        return check


def _with_findings(check: LaterCheck, results: dict[str, Any]) -> LaterCheck:
    """The results of an earlier release have `drifted`, and no verdict."""
    drift = results["drift"]
    within_scope = "verdict" in drift or all(
        notice["code"] != "out-of-scope" for notice in results["notices"]
    )
    return replace(
        check,
        verdict={True: DRIFTED, False: HOLDS, None: CANNOT_TELL}[drift["drifted"]],
        trials=sum(map(int, results["counts"].values())),
        cost=Cost.read(results["issued"]),
        date=str(results["provenance"].get("date", "")),
        passed=results["passed"] is True,
        within_scope=within_scope and drift.get("coverage", {}).get("outside", 0) <= 0.5,
    )
