"""Tables as LaTeX that compiles on its own, and that a paper can `\\input` as well.

A table takes the first of these layouts that fits a page: whole; in bands of columns, one below the
other; whole and turned sideways. Only a table that none of them fits takes several floats.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import Template

from workflow_lib.report.latex_text import escape

# In points, as estimated for \footnotesize type on the text area of the class article.
TEXT_WIDTH = 345
TEXT_HEIGHT = 550
CAPTION_HEIGHT = 80
LINE = 9.5
LETTER = 4.3
NARROW_LETTER = 2.5
GAP = 8
PARAGRAPH = 120

NARROW = frozenset(" .,:;()[]'-fijlt")
WRAPPED = 50  # A column with a longer cell becomes a paragraph.
HEAD_LINES = 2.5  # The head, the rules, and the space below a band.
SMALLEST_SCALE = 0.78  # This makes type of about six points.
MOST_WAITING_FLOATS = 12

DOCUMENT = Template(r"""% Compile this file, or \input it after loading booktabs and graphicx.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\ensprunefinish{}
\else
  \documentclass{article}
  \usepackage{booktabs,graphicx}
  \pagestyle{empty}
  \makeatletter
  \renewcommand{\@makecaption}[2]{#2\par}
  \makeatother
  \def\ensprunefinish{\end{document}}
  \begin{document}
\fi
$floats
\ensprunefinish
""")

# The paper's page may be smaller than the one that was planned for, so LaTeX has the last word.
FLOAT = Template(r"""\begin{table}[!htbp]
\centering
$caption
\smallskip\footnotesize\setlength{\tabcolsep}{4pt}
\sbox0{$content}
\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi
\ifdim\dimexpr\ht0+\dp0>.86\textheight\sbox0{\resizebox*{!}{.86\textheight}{\usebox0}}\fi
\usebox0
\end{table}""")

TABULAR = Template(r"""\begin{tabular}{$alignment}
\toprule
$body
\bottomrule
\end{tabular}""")

CONTINUED = r"Table \thetable, continued.\par"


@dataclass(frozen=True)
class PrintedTable:
    """Cells of plain text. A rule sets off the last `footer` rows.

    With `folds_head`, a heading that is wider than its column's cells takes two lines.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    bold: Sequence[Sequence[bool]]
    numeric: Sequence[bool]
    footer: int = 0
    folds_head: bool = False

    @cached_property
    def head(self) -> list[list[str]]:
        """The lines of each column's heading."""
        return [
            _folded(heading, max(map(_width, cells), default=0)) if self.folds_head else [heading]
            for heading, *cells in self._by_column
        ]

    @cached_property
    def wrapped(self) -> list[bool]:
        return [max(map(len, cells)) > WRAPPED for cells in self._by_column]

    @cached_property
    def widths(self) -> list[float]:
        return [
            GAP + (PARAGRAPH if is_wrapped else max(map(_width, [*head, *cells[1:]])))
            for head, cells, is_wrapped in zip(
                self.head, self._by_column, self.wrapped, strict=True
            )
        ]

    @property
    def _by_column(self) -> list[tuple[str, ...]]:
        return list(zip(self.columns, *self.rows, strict=True))

    def row_heights(self, columns: Sequence[int]) -> list[float]:
        wrapped = [column for column in columns if self.wrapped[column]]
        longest = (max((len(row[column]) for column in wrapped), default=0) for row in self.rows)
        return [LINE * (1 + LETTER * length // PARAGRAPH) for length in longest]

    def height(self, columns: Sequence[int]) -> float:
        return LINE * HEAD_LINES + sum(self.row_heights(columns))

    def tabular(self, columns: Sequence[int], rows: Sequence[int] | None = None) -> str:
        """These columns, of these rows or of all."""
        lines = [" & ".join(map(self._heading, columns)) + r" \\", r"\midrule"]
        for row in range(len(self.rows)) if rows is None else rows:
            if row == len(self.rows) - self.footer:
                lines.append(r"\midrule")
            lines.append(_line(self.rows[row], self.bold[row], columns))
        alignment = "".join(map(self._alignment, columns))
        return TABULAR.substitute(alignment=alignment, body="\n".join(lines))

    def _heading(self, column: int) -> str:
        text = r"\\".join(map(escape, self.head[column]))
        if len(self.head[column]) == 1:
            return text
        side = "r" if self.numeric[column] else "l"
        return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"

    def _alignment(self, column: int) -> str:
        if self.wrapped[column]:
            return f"p{{{PARAGRAPH}pt}}"
        return "r" if self.numeric[column] else "l"


def latex_table(table: PrintedTable, caption: str, label: str) -> str:
    """A file with the table in the style of booktabs."""
    first, *others = _float_contents(table)
    head = rf"\caption{{{escape(caption)}}}\label{{{label}}}"
    floats = [FLOAT.substitute(caption=head, content=first)]
    floats += [FLOAT.substitute(caption=CONTINUED, content=content) for content in others]
    between = "\n\\clearpage\n" if len(floats) > MOST_WAITING_FLOATS else "\n"
    return DOCUMENT.substitute(floats=between.join(floats))


def _float_contents(table: PrintedTable) -> list[str]:
    across = TEXT_WIDTH / SMALLEST_SCALE
    down = (TEXT_HEIGHT - CAPTION_HEIGHT) / SMALLEST_SCALE
    folded = replace(table, folds_head=True)
    if sum(folded.widths) <= across < sum(table.widths):
        table = folded
    bands = _bands(table, across)
    if sum(map(table.height, bands)) <= down:
        return [_stacked([table.tabular(band) for band in bands])]
    whole = range(len(table.columns))
    if sum(table.widths) <= down and table.height(whole) <= across:
        return [rf"\rotatebox{{90}}{{{table.tabular(whole)}}}"]
    if max(map(table.height, bands)) <= down:
        pages = _runs([table.height(band) for band in bands], down)
        return [_stacked([table.tabular(bands[place]) for place in page]) for page in pages]
    room = TEXT_HEIGHT - CAPTION_HEIGHT - LINE * HEAD_LINES
    return [
        table.tabular(band, rows) for band in bands for rows in _runs(table.row_heights(band), room)
    ]


def _bands(table: PrintedTable, room: float) -> list[list[int]]:
    """The fewest runs of columns that fit the room, of like widths. Each repeats the first."""
    first, *widths = table.widths
    room -= first
    fewest = len(_runs(widths, room))
    while room > GAP and len(_runs(widths, room - GAP)) == fewest:
        room -= GAP
    return [[0, *(column + 1 for column in run)] for run in _runs(widths, room)]


def _runs(sizes: Sequence[float], room: float) -> list[list[int]]:
    """The positions of `sizes`, in runs that each fit the room. There is always one."""
    runs: list[list[int]] = [[]]
    for position, size in enumerate(sizes):
        if runs[-1] and size + sum(sizes[each] for each in runs[-1]) > room:
            runs.append([])
        runs[-1].append(position)
    return runs


def _stacked(tabulars: list[str]) -> str:
    if len(tabulars) == 1:
        return tabulars[0]
    body = "\\\\\\addlinespace[8pt]\n".join(tabulars)
    return f"\\begin{{tabular}}{{@{{}}l@{{}}}}\n{body}\n\\end{{tabular}}"


def _folded(heading: str, room: float) -> list[str]:
    """One line if it fits the room, or else the narrowest two."""
    words = heading.split()
    if _width(heading) <= room or len(words) < 2:
        return [heading]
    cuts = ([" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words)))
    return min(cuts, key=lambda lines: max(map(_width, lines)))


def _tight(cell: str) -> str:
    """A score with its deviation and its mark, without the spaces that cost a column."""
    return cell.replace(" ± ", "±").replace(" •", "•").replace(" ◦", "◦")


def _width(cell: str) -> float:
    letters = _tight(cell)
    narrow = sum(letter in NARROW for letter in letters)
    wide = sum(letter.isupper() or letter in "±mw" for letter in letters)
    return NARROW_LETTER * narrow + LETTER * (len(letters) - narrow + wide / 2)


def _line(cells: Sequence[str], bold: Sequence[bool], columns: Sequence[int]) -> str:
    texts = {column: escape(_tight(cells[column])) for column in columns}
    shown = (rf"\textbf{{{text}}}" if bold[column] else text for column, text in texts.items())
    return " & ".join(shown) + r" \\"
