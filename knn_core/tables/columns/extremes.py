"""Numbers far from the rest of their column: codes for a gap, and values that squeeze the others."""

import numpy as np

# What surveys and instruments write where they have no value.
MISSING_CODES = frozenset(
    {-99.0, -99.9, -999.25, 999.9, -999.9, 9999.9, -9999.9}
    | {sign * (10.0**digits - 1) for digits in range(3, 10) for sign in (1, -1)}
)
_FEWEST_OTHERS = 5
_FAR = 1.5  # times the range of the other values
_SLIVER = 0.1
_ROWS_TO_JUDGE = 10
_GLANCE = 1_000


def find_missing_codes(values: np.ndarray) -> tuple[float, ...]:
    """The conventional codes among the values that lie far outside all the others."""
    is_code = np.isin(values, list(MISSING_CODES))
    others = values[~is_code & ~np.isnan(values)]
    if len(others) < _FEWEST_OTHERS:
        return ()
    low, high = others.min(), others.max()
    # Among prices like 199 and 299, 999 is a price. Beside a single other value, it is one of two.
    if low == high or np.mean((others % 10 == 9) & (others > 9)) > 0.5:
        return ()
    reach = _FAR * (high - low)
    codes = np.unique(values[is_code]).tolist()
    return tuple(code for code in codes if not low - reach <= code <= high + reach or code < 0 <= low)


def find_squeezer(values: np.ndarray) -> tuple[float, float] | None:
    """The lowest or highest value if it leaves all others a sliver of the scale, and that sliver's share."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if len(values) < _ROWS_TO_JUDGE or not low < high:
        return None
    for extreme in (high, low):
        # The first rows clear nearly every column.
        if _range_without(values[:_GLANCE], extreme) < _SLIVER * (high - low):
            share = _range_without(values, extreme) / (high - low)
            if 0 < share < _SLIVER:
                return extreme, share
    return None


def _range_without(values: np.ndarray, extreme: float) -> float:
    rest = values[values != extreme]
    return float(np.nan_to_num(np.fmax.reduce(rest, initial=np.nan) - np.fmin.reduce(rest, initial=np.nan)))
