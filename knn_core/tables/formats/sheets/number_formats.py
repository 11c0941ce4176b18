"""A cell as Excel shows it under its number format."""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

# Those that a workbook does not spell out. The dates among them follow the reader's country, so are left out.
BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm"},
    **{21: "h:mm:ss", 37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)"},
    **{40: "#,##0.00;(#,##0.00)", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"},
}
_TOKEN = re.compile(
    r'"[^"]*"|\[[^]]*\]|[\\_*].|(?i:general|am/pm|y+|m+|d+|h+|s+|e[+-]0+)|[0#?,.]+|.', re.DOTALL
)
_DIGITS = re.compile(r"([#?,0]*[#?0])(?:\.(0*)([#?]*))?")


def gives_meaning(code: str) -> bool:
    """Zeros in front are part of a code, and a time without hours is a duration."""
    return bool(re.fullmatch(r"00+|m+:ss.*", code))


def meant(cell: Any, code: str) -> Any:
    """The cell's value, under a format that gives it meaning."""
    if isinstance(cell, datetime.time) and code.startswith("m"):
        return datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    is_whole = type(cell) in (int, float) and cell % 1 == 0
    return (is_whole and show(cell, code)) or cell


def show(cell: Any, code: str) -> str | None:
    """None where the format changes nothing, or is of a rare kind."""
    sections = [_TOKEN.findall(section) for section in code.split(";")]
    if isinstance(cell, datetime.timedelta):
        return _show_duration(cell, code)
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell)
    if isinstance(cell, datetime.date):
        return _show_moment(cell, sections[0])
    if type(cell) not in (int, float) or re.search(r"\[[<>=]", code) or not abs(cell) < 1e15:
        return None
    if cell < 0 and len(sections) > 1:
        return _show_number(-cell, sections[1])
    shown = _show_number(abs(cell), sections[0])
    return "-" + shown if shown and cell < 0 else shown


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its country
        return token[2:-1].partition("-")[0]
    if token[0] in '"\\':
        return token[1:].removesuffix('"')
    return "" if token[0] in "[_*" else token


def _show_number(number: float, tokens: list[str]) -> str | None:
    places = [place for place, token in enumerate(tokens) if re.fullmatch("[0#?,.]*[0#?][0#?,.]*", token)]
    if len(places) > 1 and "/" not in tokens and not any(tokens[place].strip("0#") for place in places):
        # Groups of digits, as in a telephone number.
        digits = str(round(number)).zfill(sum(tokens[place].count("0") for place in places))
        shown = list(map(_literal, tokens))
        for place in reversed(places):
            cut = 0 if place == places[0] else max(len(digits) - len(tokens[place]), 0)
            digits, shown[place] = digits[:cut], digits[cut:]
        return "".join(shown)
    pattern = _DIGITS.fullmatch(tokens[places[0]]) if len(places) == 1 else None
    if not pattern:
        return None
    whole, fixed, optional = (part or "" for part in pattern.groups())
    decimals = min(len(fixed + optional), 12)
    exponent = [token for token in tokens if token[:2].lower() in ("e+", "e-")]
    if exponent:
        return f"{number:.{decimals}E}"
    exact = Decimal(repr(number)) * (100 if "%" in tokens else 1)
    rounded = exact.quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)
    front, _, back = format(rounded, ",f" if "," in whole else "f").partition(".")
    back = back[: len(fixed)] + back[len(fixed) :].rstrip("0")
    digits = front.zfill(whole.count("0")) + ("." + back if back else "")
    return "".join(
        digits if place in places else _literal(token) for place, token in enumerate(tokens)
    ).strip()


def _show_duration(duration: datetime.timedelta, code: str) -> str:
    """Always from the hours on, so that it reads back the same."""
    minutes, seconds = divmod(round(abs(duration.total_seconds())), 60)
    text = f"{'-' * (duration.days < 0)}{minutes // 60}:{minutes % 60:02}"
    return f"{text}:{seconds:02}" if seconds or "s" in code.lower() else text


def _show_moment(moment: datetime.date, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    letters = [code for code in codes if code[0] in "ymdhs"]
    hour = "%I" if "am/pm" in codes else "%H"
    spellings = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}
    parts, seen = [], 0
    for token, code in zip(tokens, codes, strict=True):
        if code[0] in "ymdhs":
            # An `m` is minutes after hours or before seconds.
            is_minutes = (seen and letters[seen - 1][0] == "h") or "".join(letters[seen + 1 :]).startswith(
                "s"
            )
            short = {"y": "%Y", "m": "%M" if is_minutes else "%m", "d": "%d", "h": hour, "s": "%S"}[code[0]]
            text = moment.strftime(spellings.get(code, short))
            parts.append(text.removeprefix("0") if len(code) == 1 else text)
            seen += 1
        else:
            parts.append(moment.strftime("%p") if code == "am/pm" else _literal(token))
    return "".join(parts).strip()
