"""Data frames of any library, taken in as pandas' own so that their columns keep their names."""

from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def is_frame(data: Any) -> bool:
    """Whether it is a table with named columns: of pandas, polars, Arrow or the like."""
    offers = (hasattr(type(data), way) for way in ("__arrow_c_stream__", "__dataframe__", "iloc"))
    one_column = len(getattr(data, "shape", ())) == 1 or hasattr(type(data), "chunks")
    return any(offers) and not one_column


def as_pandas(data: Any) -> Any:
    """A data frame as one of pandas. Anything else is returned as it is."""
    return _converted(data) if is_frame(data) else data


def column_names(data: Any) -> list[Any]:
    """The names of a data frame's columns. Anything else has none."""
    return list(as_pandas(data).columns) if is_frame(data) else []


def html_table(title: str, frame: "pd.DataFrame") -> str:
    """How a notebook shows a table."""
    return f"<p>{escape(title)}</p>{frame.to_html(max_rows=20, max_cols=20, float_format='{:.4g}'.format)}"


def _converted(frame: Any) -> "pd.DataFrame":
    import pandas as pd
    import pyarrow as pa
    import pyarrow.interchange

    if isinstance(frame, pd.DataFrame):
        return frame
    streams = hasattr(frame, "__arrow_c_stream__")
    return (pa.table(frame) if streams else pyarrow.interchange.from_dataframe(frame)).to_pandas()
