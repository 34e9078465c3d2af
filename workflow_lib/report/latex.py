"""Tables as LaTeX that compiles on its own, and that a paper can `\\input` as well."""

import re
import unicodedata
from collections.abc import Sequence
from string import Template

GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi mathrm{o} pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
SYMBOLS = "pm bullet circ times leq geq infty approx cdot to Delta"
MATHEMATICS = {
    **{chr(ord("α") + place): name for place, name in enumerate(GREEK.split())},
    **dict(zip("±•◦×≤≥∞≈·→Δ", SYMBOLS.split(), strict=True)),
}
REPLACEMENTS = {
    **{character: f"\\{character}" for character in "&%#_{}"},
    # Braces keep these from forming a ligature, or an argument of the row's `\\`.
    **{character: f"{{{character}}}" for character in "[]*"},
    **{character: f"$\\{name}$" for character, name in MATHEMATICS.items()},
    **{character: f"${character}$" for character in "<>|"},
    "$": r"{\char36}",  # `\$` needs a font that small installations lack.
    "\\": r"$\backslash$",
    "^": r"\^{}",
    "~": r"$\sim$",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "−": "$-$",
    "²": "$^2$",
    "…": r"\dots{}",
    "\u2019": "'",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "œ": r"\oe{}",
    "Œ": r"\OE{}",
}
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)

WRAPPED = 50  # A column with a longer cell becomes a paragraph.
# In points, as estimated for \footnotesize type on the text area of the class article.
TEXT_WIDTH, LETTER, GAP, PARAGRAPH = 345, 4.3, 8, 120
LINES_PER_PAGE = 44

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
$tables
\ensprunefinish
""")

TABLE = Template(r"""\begin{table}[!htbp]
\centering
$caption
\smallskip\footnotesize\setlength{\tabcolsep}{4pt}
\sbox0{\begin{tabular}{$alignment}
\toprule
$body
\bottomrule
\end{tabular}}
\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi
\end{table}""")

CONTINUED = r"Table \thetable, continued.\par"


def escape(text: str) -> str:
    """Text as ASCII that plain pdfLaTeX prints. What its fonts lack shows as [U+4E2D]."""
    line = unicodedata.normalize("NFC", " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", "".join(map(_character, line)))


def _character(character: str) -> str:
    if character in REPLACEMENTS:
        return REPLACEMENTS[character]
    if " " <= character <= "~":
        return character
    parts = unicodedata.normalize("NFD", character)
    letter, mark = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and mark in ACCENTS:
        return f"\\{ACCENTS[mark]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def latex_table(
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
    caption: str,
    *,
    bold: Sequence[Sequence[bool]],
    numeric: Sequence[bool],
    label: str,
    footer: int = 0,
) -> str:
    """A booktabs table of plain text. A rule sets off the last `footer` rows.

    A table that would not fit a page is cut into parts, which repeat the first column and the head.
    """
    lengths = [max(map(len, cells)) for cells in zip(columns, *rows, strict=True)]
    widths = [GAP + (PARAGRAPH if own > WRAPPED else LETTER * own) for own in lengths]
    styles = [
        f"p{{{PARAGRAPH}pt}}" if length > WRAPPED else "r" if is_number else "l"
        for length, is_number in zip(lengths, numeric, strict=True)
    ]
    tables: list[str] = []
    for run in _runs(widths[1:], TEXT_WIDTH - widths[0]):
        shown = [0, *(column + 1 for column in run)]
        wrapped = [column for column in shown if lengths[column] > WRAPPED]
        longest = [max((len(row[column]) for column in wrapped), default=0) for row in rows]
        heights = [1 + LETTER * length // PARAGRAPH for length in longest]
        for page in _runs(heights, LINES_PER_PAGE):
            lines = [_row(columns, [False] * len(columns), shown), r"\midrule"]
            for row in page:
                lines += [r"\midrule"] * (row == len(rows) - footer)
                lines.append(_row(rows[row], bold[row], shown))
            head = CONTINUED if tables else rf"\caption{{{escape(caption)}}}\label{{{label}}}"
            alignment = "".join(styles[column] for column in shown)
            tables.append(
                TABLE.substitute(caption=head, alignment=alignment, body="\n".join(lines))
            )
    # LaTeX holds only so many floats before it must place them.
    return DOCUMENT.substitute(
        tables=("\n\\clearpage\n" if len(tables) > 12 else "\n").join(tables)
    )


def _runs(sizes: Sequence[float], room: float) -> list[list[int]]:
    """The positions of `sizes`, in runs that each fit the room. There is always one."""
    runs: list[list[int]] = [[]]
    for position, size in enumerate(sizes):
        if runs[-1] and size + sum(sizes[each] for each in runs[-1]) > room:
            runs.append([])
        runs[-1].append(position)
    return runs


def _row(cells: Sequence[str], bold: Sequence[bool], shown: Sequence[int]) -> str:
    texts = (rf"\textbf{{{escape(cells[at])}}}" if bold[at] else escape(cells[at]) for at in shown)
    return " & ".join(texts) + r" \\"
