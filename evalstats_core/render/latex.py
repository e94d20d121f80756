"""Documents as LaTeX: a booktabs table for each grid, and the methods. Everything else is a comment."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from textwrap import wrap

from evalstats_core.render.document import Cell, Document, Grid, Notes, Paragraph, as_cell
from evalstats_core.render.numbers import printable
from evalstats_core.render.references import references_in

PAGE_ROWS = 42  # a longer table must break across pages
PAGE_LETTERS = 74  # a wider one wraps its first column

_SPECIAL = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "²": r"\textsuperscript{2}",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "…": r"\dots{}",
    "†": r"\dag{}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{GREEK SMALL LETTER ALPHA}": r"$\alpha$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def escape(text: str) -> str:
    """ASCII that any engine sets as `text`. A letter that pdfLaTeX lacks is given by its code point."""
    escaped = "".join(map(_character, re.sub(r"(?<=[-,])(?=[-,])", "\0", printable(text))))
    return re.sub(r"(?<![\w-])-(?=\.?\d)", "$-$", re.sub(r"(?<![^\s(])''(?=\S)", "``", escaped))


def _character(character: str) -> str:
    if character == "\0":  # keeps two hyphens or commas from becoming one sign
        return "{}"
    if character in _SPECIAL or character.isascii():
        return _SPECIAL.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def render_latex(document: Document, methods: str = "") -> str:
    grids = [block for block in document.blocks if isinstance(block, Grid)]
    packages = "booktabs" + ",longtable" * any(map(_is_long, grids))
    parts = [f"% Needs \\usepackage{{{packages}}}"]
    for block in document.blocks:
        if isinstance(block, Grid):
            parts.append("\n".join(_table(block)))
        elif isinstance(block, Paragraph):
            parts.append(_comment(block.text))
        elif isinstance(block, Notes):
            parts.append("\n".join(_comment(f"Note: {note.message}") for note in block.notes))
    if methods:
        parts.append(
            "\\paragraph{Methods.}\n"
            + "\n".join(wrap(escape(methods), 100, break_on_hyphens=False, break_long_words=False))
        )
        parts.append("\n".join(map(_comment, references_in(methods))))
    return "\n\n".join(filter(None, parts)) + "\n"


def _comment(text: str) -> str:
    return "\n".join(wrap(printable(text), 100, initial_indent="% ", subsequent_indent="% ", break_on_hyphens=False))


def _is_long(grid: Grid) -> bool:
    return sum(len(section.rows) + bool(section.title) for section in grid.sections) > PAGE_ROWS


def _table(grid: Grid) -> Iterator[str]:
    # Advice on flags is for the author, and not for the paper's readers.
    sentences = re.split(r"(?<=\.) ", grid.caption)
    yield from (_comment(sentence) for sentence in sentences if "--" in sentence)
    said = [f"{grid.title}." * bool(grid.title), *(s for s in sentences if "--" not in s), grid.marks]
    caption = f"\\caption{{{escape(' '.join(filter(None, said)))}}}".replace("{*} ", "{*}~")
    head = [r"\toprule", _line([escape(column.title) for column in grid.columns]), r"\midrule"]
    if _is_long(grid):
        yield from (r"{\small", f"\\begin{{longtable}}{{{_columns(grid)}}}", caption + r" \\")
        yield from (*head, r"\endfirsthead", *head, r"\endhead", *_body(grid), r"\bottomrule", r"\end{longtable}}")
    else:
        yield from (
            r"\begin{table}[htbp]",
            r"\centering\small",
            caption + r"\smallskip",
            f"\\begin{{tabular}}{{{_columns(grid)}}}",
        )
        yield from (*head, *_body(grid), r"\bottomrule", r"\end{tabular}", r"\end{table}")


def _name_width(grid: Grid) -> float | None:
    """The share of the line that is left for the first column, if that is too little for it not to wrap."""
    rows = [[as_cell(cell).text for cell in row.cells] for section in grid.sections for row in section.rows]
    titles = [column.title for column in grid.columns]
    first, *others = (max(map(len, texts)) + 2 for texts in zip(titles, *rows, strict=True))
    return None if first + sum(others) <= PAGE_LETTERS else max(0.97 - sum(others) / PAGE_LETTERS, 0.15)


def _columns(grid: Grid) -> str:
    name = f"p{{{width:.2f}\\linewidth}}" if (width := _name_width(grid)) else "l"
    return f"@{{}}{name}{''.join(column.align[0] for column in grid.columns[1:])}@{{}}"


def _body(grid: Grid) -> Iterator[str]:
    wrapping = r"\raggedright\hangindent1em " if _name_width(grid) else ""
    for index, section in enumerate(grid.sections):
        yield from [r"\addlinespace"] * bool(index)
        if section.title:
            yield _line([f"\\multicolumn{{{len(grid.columns)}}}{{@{{}}l}}{{\\emph{{{escape(section.title)}}}}}"])
        yield from (wrapping + _line([_cell(as_cell(cell)) for cell in row.cells]) for row in section.rows)


def _cell(cell: Cell) -> str:
    text = f"\\textbf{{{escape(cell.text)}}}" if cell.tone in ("good", "bad") else escape(cell.text)
    return text + f"\\rlap{{\\textsuperscript{{{escape(cell.mark)}}}}}" * bool(cell.mark)


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
