"""Numbers and lists as a reader expects them."""

from collections.abc import Mapping, Sequence

import numpy as np

Number = float | np.floating | np.ndarray

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def count(whole: Number) -> str:
    return "never" if np.isinf(whole) else f"{whole:,.0f}"


def counted(whole: int, noun: str) -> str:
    return f"{whole:,} {noun}{'' if whole == 1 else 's'}"


def number(value: Number, digits: int = 4) -> str:
    if not np.isfinite(value := float(value)):
        return "unknown" if np.isnan(value) else "infinite" if value > 0 else "minus infinity"
    if value and not 1e-4 <= abs(value) < 1e15:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{float(mantissa):g} × 10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value + 0.0:,.{digits}g}"


def listed(words: Sequence[str], more: int = 0) -> str:
    """Joins them as in "a, b and 3 more". Words with commas of their own are parted by semicolons."""
    comma = "; " if any(", " in word for word in words) else ", "
    *first, last = [*words, f"{more:,} more"] if more > 0 else words
    return f"{comma.join(first)}{comma.strip(', ')} and {last}" if first else last


def that_hold(phrases: Mapping[str, object]) -> list[str]:
    """Returns the phrases whose condition is true."""
    return [phrase for phrase, condition in phrases.items() if condition]


def whole_if_exact(value: float) -> int | float:
    """Returns 3 for 3.0, which is how its author wrote it."""
    return int(value) if float(value).is_integer() and abs(value) < 2**53 else float(value)
