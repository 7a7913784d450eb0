"""The measures that only `evaluate` offers: the t-DCF, error rates at a threshold, and searches."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evidstat.core.arrays import as_floats
from evidstat.core.errors import InputError
from evidstat.metrics.steps import AsvRates
from evidstat.validation.setting import Setting, Threshold
from evidstat.workflows.evaluate.speaker_system import SpeakerSystem
from evidstat.workflows.options import EvaluateOptions
from evidstat.workflows.steps.measures import setting_of


def detection_setting(options: EvaluateOptions, classes: int, asv: SpeakerSystem | None) -> Setting:
    """Each system's own threshold takes the place of the one here, which only calls for the measures."""
    setting, given = setting_of(options, classes), options.at_false_alarm
    rates = [] if given is None else as_floats(given, "`--at-false-alarm`").ravel().tolist()
    asv_rates: Sequence[AsvRates] = [asv.rates] if asv else []
    if options.asv_rates is not None:
        options.refuse_given(
            {"asv": asv}, "{flag} takes the place of `--asv-rates`.", "Give one of them."
        )
        asv_rates = [AsvRates.of(options.asv_rates)]
    decisions = {
        name: getattr(options, name) is not None for name in ("threshold", "threshold_from")
    }
    if all(decisions.values()):
        raise InputError(
            "Give `--threshold` or `--threshold-from`, but not both.", option="threshold"
        )
    if classes > 2:
        of_two = {
            "at_false_alarm": rates,
            "asv": asv,
            "asv_rates": asv_rates,
            "search": options.search,
        }
        cure = "Choose two sides with `--target` and `--nontarget`."
        options.refuse_given(of_two | decisions, "{flag} is for two classes.", cure)
    year = setting.campaign.t_dcf_year if setting.campaign else AsvRates.year
    return replace(
        setting,
        false_alarms=rates,
        departures=asv.departures if asv else (),
        asv_rates=[replace(found, year=year) for found in asv_rates],
        decisions=[Threshold(math.nan, math.nan)] if any(decisions.values()) else [],
        searches=[options.search] if options.search else [],
    )
