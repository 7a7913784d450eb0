"""Paragraphs and tables as Markdown and as LaTeX, for a paper. A user's text stays text in both."""

import re
from collections.abc import Iterable

from evidstat.report.document.text import TextTable, plain

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#]|^[-+=:]|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )")
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}",
    "²": "$^2$", "χ": r"$\chi$", "Σ": r"$\Sigma$", "Λ": r"$\Lambda$", "×": r"$\times$", "±": r"$\pm$",
    "≤": r"$\le$", "≥": r"$\ge$", "−": "$-$", "…": r"\dots{}",
}  # fmt: skip


def markdown(blocks: Iterable[str | TextTable]) -> str:
    """With the tables of GitHub and pandoc."""
    paragraphs = []
    for block in blocks:
        if isinstance(block, str):
            paragraphs.append(_markdown_lines(block))
            continue
        header, *rows = (
            [_markdown(cell.strip()) for cell in row] for row in (block.header, *block.rows)
        )
        for row, given in zip(rows, block.rows, strict=True):
            row[0] = f"**{row[0]}**" if given[0] == block.marked else row[0]
        rule = [":--", *["--:"] * (len(header) - 1)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        paragraphs += [_markdown_lines(block.title), table, _markdown_lines(_footer(block))]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def latex(blocks: Iterable[str | TextTable]) -> str:
    """It needs no package."""
    paragraphs = []
    for block in blocks:
        if isinstance(block, str):
            paragraphs.append(_latex_lines(block))
            continue
        header, *rows = ([_latex_cell(cell) for cell in row] for row in (block.header, *block.rows))
        for row, given in zip(rows, block.rows, strict=True):
            row[0] = rf"\textbf{{{row[0]}}}" if given[0] == block.marked else row[0]
        head, *body = (" & ".join(row) + r" \\" for row in (header, *rows))
        opening = rf"\noindent\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
        table = "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"])
        paragraphs += [_latex_lines(block.title), table, _latex_lines(_footer(block))]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _footer(table: TextTable) -> str:
    return table.footer.removeprefix("---\n")


def _markdown(text: str) -> str:
    is_a_number = re.fullmatch(r"-[\d.,e+-]+", text)
    return text if is_a_number else _MARKDOWN.sub(r"\\\g<0>", plain(text))


def _markdown_lines(text: str) -> str:
    return "  \n".join(_markdown(line.strip()) for line in text.splitlines() if line.strip())


def _latex(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in plain(text)).replace("--", "-{}-")


def _latex_cell(cell: str) -> str:
    return re.sub(r"^-(?=[\d.])", "$-$", _latex(cell.strip()))


def _latex_lines(text: str) -> str:
    lines = [_latex(line.strip()) for line in text.splitlines() if line.strip()]
    return r"\medskip\noindent " + " \\\\\n".join(lines) if lines else ""
