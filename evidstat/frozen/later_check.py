"""What a later ``evaluate --model`` found, read from its results for a case report to cite."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from evidstat.core.errors import InputError
from evidstat.frozen.validation_record import Cost
from evidstat.io.formats.stored import unreadable
from evidstat.io.reading import FilePath


@dataclass(frozen=True)
class LaterCheck:
    """`drifted` is None where that could not be judged. `cost` is that of the LRs as issued."""

    file: str
    sha256: str
    trials: int
    cost: Cost
    drifted: bool | None
    passed: bool
    within_scope: bool

    @classmethod
    def read(cls, path: FilePath, model_sha256: str | None) -> "LaterCheck":
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            raise unreadable(str(path), error) from None
        try:
            results = json.loads(content)
            judged, drifted = results["provenance"]["model"]["sha256"], results["drift"]["drifted"]
            trials, cost = sum(map(int, results["counts"].values())), Cost.read(results["issued"])
            passed, drifted = results["passed"] is True, None if drifted is None else bool(drifted)
            within_scope = all(notice["code"] != "out-of-scope" for notice in results["notices"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            cause = f"{path} does not hold the results of `evidstat evaluate --model`."
            cure = "Give `--checked` the results.json in that command's report folder."
            raise InputError(cause, cure, option="checked") from None
        if judged is None or judged != model_sha256:
            cause = f"{path} is the check of another model, going by their hashes."
            cure = "Give `--checked` a check of this model file, or leave it out."
            raise InputError(cause, cure, option="checked")
        sha256 = hashlib.sha256(content).hexdigest()
        return cls(Path(path).name, sha256, trials, cost, drifted, passed, within_scope)
