"""``--help`` with the options grouped by topic, the usual ones first."""

import click

TOPICS = {
    "Columns and classes": "label score source no-source sample feature transform target nontarget "
    "order scale negate",
    "Further files": "key on targets nontargets system model control recovered background",
    "Methods and their validation": "methods use condition folds test test-system test-key seed jobs",
    "Measures and criteria": "require by equalise bootstrap preset p-target c-miss c-fa "
    "at-false-alarm asv-rates",
    "Prediction sets": "alpha conformal per-class",
    "Likelihood ratios and their wording": "interval unbounded prior hp hd verbal-scale about",
    "Output": "save report submit out no-report json force",
    "Reading the files": "layout where drop-missing delimiter decimal encoding sheet limit stream "
    "scheduler",
}


class ByTopic(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [own for own in self.get_params(ctx) if isinstance(own, click.Option)]
        records = {own.opts[-1].lstrip("-"): own.get_help_record(ctx) for own in options}
        sections = {
            topic: [records.pop(flag) for flag in flags.split() if flag in records]
            for topic, flags in TOPICS.items()
        }
        for topic, found in (sections | {"Other options": list(records.values())}).items():
            if shown := [record for record in found if record]:
                with formatter.section(topic):
                    formatter.write_dl(shown)
