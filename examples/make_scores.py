"""Write examples/scores.csv: simulated speaker trials, the same as `evidstat example` gives."""

from pathlib import Path

from evidstat.workflows.example import example_csv

Path(__file__).with_name("scores.csv").write_text(example_csv(), newline="\n", encoding="utf-8")
