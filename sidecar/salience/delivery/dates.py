"""The period that a query names. A few plain forms only: a general parser takes `port 5433` for a date."""

import re
from datetime import UTC, datetime, timedelta

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_ISO = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b(?![ T]\d\d:)")  # With a time, it is a line of a pasted log.
_WRITTEN = re.compile(rf"(\bin |\bof )?(?:\b{_DAY} )?\b({'|'.join(_MONTHS)})\b(?: {_DAY})?(?:,? (\d{{4}})\b)?")
# Days back to the start of the period, and its length.
_RELATIVE = {"yesterday": (1, 1), "last week": (13, 10), "last month": (60, 45)}


def named_period(query: str, now: datetime) -> tuple[datetime, datetime] | None:
    query = query.lower()
    try:
        if iso := _ISO.search(query):
            return _period(int(iso[1]), int(iso[2]), int(iso[3]))
        for preposition, day_before, month_name, day_after, year in _WRITTEN.findall(query):
            # Alone, "may" and "march" are verbs.
            if preposition or day_before or day_after or year:
                month = _MONTHS.index(month_name) + 1
                latest_year = now.year - (month > now.month)
                return _period(int(year or latest_year), month, int(day_before or day_after or 0))
    except (ValueError, OverflowError):
        return None
    for words, (days_back, days) in _RELATIVE.items():
        if words in query:
            start = _period(now.year, now.month, now.day)[0] - timedelta(days_back)
            return start, start + timedelta(days)
    return None


def _period(year: int, month: int, day: int) -> tuple[datetime, datetime]:
    """Day 0 is the whole month."""
    start = datetime(year, month, day or 1, tzinfo=UTC)
    return start, start + timedelta(1 if day else 31)
