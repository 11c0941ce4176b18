"""The parts of the Digits page, and what other pages may know of a visitor's digits."""

from ui.digits.context import DISTANCE_NAMES
from ui.digits.swept import SweptDigits, swept_digits

__all__ = ["DISTANCE_NAMES", "SweptDigits", "swept_digits"]
