"""Text as ASCII that plain pdfLaTeX prints, with no package and no fonts but Computer Modern."""

import re
import unicodedata

from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    get_builtin_uni2latex_dict,
)

# pylatexenc knows many more characters, whose commands need packages or other fonts.
PLAIN_SIGNS = "#%&_{}<>^~±≤≥∞≈−–—…\u2018\u2019“”ßæÆøØłŁœŒ\u0131"
ACCENTED_LETTER = re.compile(r"""\\([`'^~=."]|[uvrHc](?=\{))(\{[A-Za-z]\}|[A-Za-z]|\\i)""")
GREEK = range(ord("\N{GREEK CAPITAL LETTER ALPHA}"), ord("ω") + 1)

OWN_FORMS = {
    # Braces keep these from forming a ligature, or an argument of the row's `\\`.
    **{character: f"{{{character}}}" for character in "[]*"},
    "`": r"\`{}",
    # For these, pylatexenc takes the text companion font, which small installations lack.
    "$": r"{\char36}",
    "•": r"$\bullet$",
    "◦": r"$\circ$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "→": r"$\to$",
    "²": "$^2$",
    "\\": r"$\backslash$",
    # The text font has other signs in these places.
    "|": "$|$",
    '"': r"\texttt{\char34}",
}

_FORMS = {
    code: form
    for code, form in get_builtin_uni2latex_dict().items()
    if chr(code) in PLAIN_SIGNS or code in GREEK or ACCENTED_LETTER.fullmatch(form)
} | {ord(character): form for character, form in OWN_FORMS.items()}

_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, _FORMS)],
    unknown_char_policy=lambda character: f"{{[}}U+{ord(character):04X}{{]}}",
    unknown_char_warning=False,
)


def escape(text: str) -> str:
    """One line of LaTeX. What the fonts lack shows as [U+4E2D]."""
    line = unicodedata.normalize("NFC", " ".join(text.replace("\x7f", " ").split()))
    return re.sub("-(?=-)", "-{}", _ENCODER.unicode_to_latex(line))
