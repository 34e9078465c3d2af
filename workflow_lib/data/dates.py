"""Dates as days since 1970, and times of day and durations as seconds."""

import re

import numpy as np
import pandas as pd

_IN_DIGITS = r"(\d\d?)([-/]|\.(?=\d\d\.\d\d|\d\d?\.\d{4}))(\d\d?)[-/.](\d{4}|\d\d)"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(st|nd|rd|th)?"
DATE = re.compile(
    rf"({_IN_DIGITS}|\d{{4}}[-/.]\d\d?[-/.]\d\d?|([a-z]{{3,9}},? )?"
    rf"({_DAY}[ -]{_MONTH}|{_MONTH}[ -]{_DAY}),?[ -](\d{{4}}|\d\d))(,?[ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(\d+):([0-5]\d)(:[0-5]\d)?(\.\d+)? ?([ap]m)?", re.IGNORECASE)
_SPAN = re.compile(
    r"-?\d+ days?(,? \+?\d\d?:\d\d:[\d.]+)?|P(\d+D)?T[\d.HMS]+|([\d.]+ ?(d|h|m|min|s|ms) ?){2,}"
)


def days_since_1970(moments: pd.DatetimeIndex) -> np.ndarray:
    epoch = pd.Timestamp("1970-01-01", tz="UTC")
    return np.asarray((moments - epoch) / pd.Timedelta(days=1))


def possible_days(texts: list[str]) -> list[np.ndarray]:
    """The texts' days under each order of day, month and year that fits them all."""
    if not all(map(DATE.fullmatch, texts)):
        return []
    orders = ["dmy", "mdy"] + ["ymd"] * bool(re.match(r"\d\d-\d\d-\d\d\b", texts[0]))
    found = []
    for order in orders if re.match(_IN_DIGITS, texts[0]) else orders[:1]:
        try:
            ordered = [_year_first(text, order) for text in texts]
            found.append(days_since_1970(pd.to_datetime(ordered, format="mixed", utc=True)))
        except (ValueError, OverflowError):
            continue
    return found


def _year_first(text: str, order: str) -> str:
    if not (parts := re.match(_IN_DIGITS, text)):
        return text
    own = dict(zip(order, map(int, parts.group(1, 3, 4)), strict=True))
    if own["m"] > 12:
        raise ValueError(text)
    century = 0 if own["y"] > 99 else 1900 if own["y"] > 68 else 2000  # As in POSIX.
    return f"{century + own['y']}-{own['m']:02}-{own['d']:02}{text[parts.end() :]}"


def seconds(texts: list[str]) -> np.ndarray | None:
    """None unless every text is a time of day or a duration."""
    if not all(_CLOCK.fullmatch(text) or _SPAN.fullmatch(text) for text in texts):
        return None
    clocks = [_CLOCK.fullmatch(text) for text in texts]
    # 59:30 is minutes and seconds beside 1:02:03, or if it has a fraction. Else it is hours.
    has_hours = any(clock and clock[3] for clock in clocks)
    laps = has_hours and any(clock and not clock[3] and int(clock[1]) > 23 for clock in clocks)

    def value(text: str, clock: re.Match[str] | None) -> float:
        if clock is None:
            return float(pd.Timedelta(text).total_seconds())
        first, second, third, fraction, half = clock.groups("")
        whole = int(first) % 12 + 12 * (half.lower() == "pm") if half else int(first)
        if not third and (laps or fraction):
            return 60 * whole + float(second + fraction)
        return 3600 * whole + 60 * int(second) + float(f"0{third[1:]}{fraction}")

    try:
        return np.array(list(map(value, texts, clocks)))
    except (ValueError, OverflowError):
        return None
