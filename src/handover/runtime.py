from __future__ import annotations

import datetime
import math
from typing import TypeVar

# A missing number is NaN, and missing text is None. Truth values are 0 and 1.
# A date is the days since this moment.
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)  # noqa: UP017
Datum = TypeVar("Datum", float, "str | None")


def is_missing(a: object) -> float:
    return float(a is None or (not isinstance(a, str) and a != a))


def or_none(x: float) -> float | None:
    return None if math.isnan(x) else x


def read_number(value: object) -> float:
    return math.nan if is_missing(value) or value == "" else float(value)  # type: ignore[arg-type]


def read_date_or_flag(value: object) -> float:
    spelling = str(value).lower()
    if spelling in ("false", "true"):
        return float(spelling == "true")
    if spelling[4:5] != "-" or spelling[7:8] != "-":
        return read_number(value)
    moment = datetime.datetime.fromisoformat(str(value))
    return (moment.replace(tzinfo=moment.tzinfo or EPOCH.tzinfo) - EPOCH) / datetime.timedelta(days=1)


def read_text(value: object) -> str | None:
    if is_missing(value):
        return None
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def finite(x: float) -> float:
    return x if math.isfinite(x) else math.nan


def log(x: float) -> float:
    return math.log(x) if x > 0 else -math.inf if x == 0 else math.nan


def log2(x: float) -> float:
    return math.log2(x) if x > 0 else -math.inf if x == 0 else math.nan


def log10(x: float) -> float:
    return math.log10(x) if x > 0 else -math.inf if x == 0 else math.nan


def log1p(x: float) -> float:
    return math.log1p(x) if x > -1 else -math.inf if x == -1 else math.nan


def exp(x: float) -> float:
    try:
        return math.exp(x)
    except OverflowError:
        return math.inf


def sigmoid(x: float) -> float:
    return 1 / (1 + exp(-x))


def sqrt(x: float) -> float:
    return math.sqrt(x) if x >= 0 else math.nan


def absolute(x: float) -> float:
    return abs(x)


def sin(x: float) -> float:
    return math.sin(finite(x))


def cos(x: float) -> float:
    return math.cos(finite(x))


def nearest(x: float) -> float:
    return round(x, 0)


def floor(x: float) -> float:
    return float(math.floor(x)) if math.isfinite(x) else x


def ceil(x: float) -> float:
    return float(math.ceil(x)) if math.isfinite(x) else x


def smaller(a: float, b: float) -> float:
    return math.nan if math.isnan(a) or math.isnan(b) else min(a, b)


def larger(a: float, b: float) -> float:
    return math.nan if math.isnan(a) or math.isnan(b) else max(a, b)


def remainder(a: float, b: float) -> float:
    return a % abs(b) if b else math.nan


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def power(a: float, b: float) -> float:
    if math.isnan(a) or math.isnan(b):
        return math.nan
    try:
        return math.pow(a, b)
    except OverflowError:
        return math.copysign(math.inf, a) if b % 2 else math.inf
    except ValueError:
        return math.inf if a == 0 else math.nan


def year(x: float) -> float:
    return float((EPOCH + datetime.timedelta(days=floor(x))).year) if math.isfinite(x) else math.nan


def month(x: float) -> float:
    return float((EPOCH + datetime.timedelta(days=floor(x))).month) if math.isfinite(x) else math.nan


def day(x: float) -> float:
    return float((EPOCH + datetime.timedelta(days=floor(x))).day) if math.isfinite(x) else math.nan


def weekday(x: float) -> float:
    return (floor(x) + 3) % 7 + 1


def lower(a: str | None) -> str | None:
    return None if a is None else a.lower()


def upper(a: str | None) -> str | None:
    return None if a is None else a.upper()


def equal(a: object, b: object) -> float:
    return math.nan if is_missing(a) or is_missing(b) else float(a == b)


def unequal(a: object, b: object) -> float:
    return math.nan if is_missing(a) or is_missing(b) else float(a != b)


def below(a: float, b: float) -> float:
    return math.nan if math.isnan(a) or math.isnan(b) else float(a < b)


def at_most(a: float, b: float) -> float:
    return math.nan if math.isnan(a) or math.isnan(b) else float(a <= b)


def above(a: float, b: float) -> float:
    return math.nan if math.isnan(a) or math.isnan(b) else float(a > b)


def at_least(a: float, b: float) -> float:
    return math.nan if math.isnan(a) or math.isnan(b) else float(a >= b)


def either(a: float, b: float) -> float:
    return 1.0 if 1 in (a, b) else a + b


def both(a: float, b: float) -> float:
    return 0.0 if 0 in (a, b) else a * b


def coalesce(a: Datum, b: Datum) -> Datum:
    return b if is_missing(a) else a


def choose(condition: float, a: Datum, b: Datum) -> Datum:
    if math.isnan(condition):
        return math.nan if isinstance(a, float) else None
    return a if condition else b


def position(value: object, choices: list[object], otherwise: float) -> float:
    if is_missing(value):
        return math.nan
    return float(choices.index(value)) if value in choices else otherwise
