"""What a number looks like in text: its sign, digits, currency, unit and statistical flag.

The patterns are matched against forms (see `Spellings`), in which every digit is 0 or 1.
"""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

DecimalMark = Literal[".", ","]

_CURRENCY_SIGN = r"[$¢£¥֏฿\u20a0-\u20c0]"
MONEY = rf"[A-Z]{{0,3}}{_CURRENCY_SIGN}|(?:USD|EUR|GBP|CHF|RUB|JPY|CNY|INR|CAD|AUD|UAH|PLN)"
_LETTER = r"(?:[^\W\d_]|[°℃℉/㎡])"
_WORDS = rf"{_LETTER}(?:{_LETTER}|[. ](?={_LETTER})){{0,15}}"
_POWER_OR_STOP = r"(?:(?<=m)1|\.)?"  # a form has 1 for the 2 of km2
_UNIT = rf"[%‰]|{_CURRENCY_SIGN}?(?:{_WORDS}{_POWER_OR_STOP})?"
# These may stand on some values only: 5 beside $7 is 5 dollars, but 5 beside 7k is not 5k.
OPTIONAL_UNIT = re.compile(rf"[%‰]|{MONEY}")

# Eurostat's flags, such as p for provisional, come in the order of the alphabet. That tells them
# from sec, eur and usd, and leaves only the short forms of billion and crore to rule out.
FLAG_LETTERS = r"(?!bn|cr)(?=[a-z])b?c?d?e?f?i?n?p?r?s?u?z?"
_FLAG = re.compile(
    rf"(?: +(?P<letters>{FLAG_LETTERS}|[EPR])"  # 1250 bp
    r"|(?<=[01])(?P<attached>[eprE])"  # 1250p
    rf"| *[(\[](?:{FLAG_LETTERS}|[EPR]|note [01]+)[)\]]"  # 1250 (p), 1250 [note 3]
    r"| *[*†‡ᵉᵖʳᴱ]+"
    r")\s*$"
)
# What offices print for a figure that is secret, unreliable or does not apply. Only among numbers
# are these missing: elsewhere F may be a sex and (c) an answer.
WITHHELD = re.compile(
    r"[xXхХ×FNScz/]|[*†‡]+|(?i:n\.?[dp]\.?|n/d|k\. ?a\.|s/o|no ?data|[(\[](?:[a-z]|na|nd)[)\]])"
)


class Form(NamedTuple):
    """Where the digits are in texts of one form, and what stands around them."""

    digits: slice
    negative: bool
    unit: str
    flag: str = ""  # only letters that could also be a unit


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"1[01]{{0,2}}(?:[ '{thousands}][01]{{3}})+"
    if thousands == ",":
        grouped += r"|1[01]?(?:,[01]{2})+,[01]{3}"  # lakhs and crores
    digits = rf"(?:{grouped}|[01]+)(?:[{decimal}][01]*)?|[{decimal}][01]+"
    return re.compile(
        rf"\s*(?P<open>\()?(?P<sign>[+-])?(?:(?P<money>{MONEY}) *(?P<inner>-)?)?"
        rf"(?P<digits>(?:{digits})(?:[eE][+-]?[01]+)?)(?P<after>-)?"
        rf" *(?P<unit>{_UNIT})(?(open)\))\s*"
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def parse_form(text: str, mark: DecimalMark) -> Form | None:
    """None if the text is not a number with that decimal mark."""
    flag = _FLAG.search(text)
    match = _PATTERNS[mark].fullmatch(text[: flag.start()] if flag else text)
    if match is None:
        return None
    signs = [sign for sign in match.group("open", "sign", "inner", "after") if sign]
    if len(signs) > 1:  # --5 is no number
        return None
    if match["after"] and match["unit"] and not OPTIONAL_UNIT.fullmatch(match["unit"]):
        return None  # 4-lane is not -4
    return Form(
        digits=slice(*match.span("digits")),
        negative=signs not in ([], ["+"]),
        unit=(match["money"] or "") + match["unit"],
        flag=(flag["letters"] or flag["attached"] or "") if flag else "",
    )
