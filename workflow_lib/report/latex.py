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
LARGEST_PAGE = 14_000  # Points. PDF readers refuse a page much larger.

DOCUMENT = Template(r"""% Compile this file, or \input it after loading booktabs and graphicx.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\ensprunefinish{}
\else
  \documentclass{article}
  \usepackage{booktabs,graphicx}
  \usepackage[paperwidth=${width}pt,paperheight=${height}pt,margin=20pt]{geometry}
  \pagestyle{empty}
  \renewcommand{\caption}[1]{#1\par}
  \def\ensprunefinish{\end{document}}
  \begin{document}
\fi
\begin{table}[!htbp]
\centering
\caption{$caption}
\smallskip
\sbox0{\begin{tabular}{$alignment}
\toprule
$body
\bottomrule
\end{tabular}}
\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi
\end{table}
\ensprunefinish
""")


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
    footer: int = 0,
) -> str:
    """A booktabs table of plain text. A rule sets off the last `footer` rows."""
    lengths = [max(map(len, cells)) for cells in zip(columns, *rows, strict=True)]
    alignment = "".join(
        "p{250pt}" if length > WRAPPED else "r" if is_number else "l"
        for length, is_number in zip(lengths, numeric, strict=True)
    )
    lines = [_row(columns, [False] * len(columns)), r"\midrule", *map(_row, rows, bold)]
    if footer:
        lines.insert(len(lines) - footer, r"\midrule")
    width = max(420, 40 + sum(12 + 5 * min(length, WRAPPED) for length in lengths))
    text_lines = sum(1 + max(map(len, row), default=0) // 40 for row in (columns, *rows))
    height = 130 + 12 * (text_lines + 6 * len(caption) // width)
    return DOCUMENT.substitute(
        width=min(width, LARGEST_PAGE),
        height=min(height, LARGEST_PAGE),
        caption=escape(caption),
        alignment=alignment,
        body="\n".join(lines),
    )


def _row(cells: Sequence[str], bold: Sequence[bool]) -> str:
    shown = (
        rf"\textbf{{{escape(cell)}}}" if strong else escape(cell)
        for cell, strong in zip(cells, bold, strict=True)
    )
    return " & ".join(shown) + r" \\"
