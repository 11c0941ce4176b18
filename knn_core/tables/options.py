"""Every guess that the reader makes, as a choice that a user can make instead."""

from dataclasses import dataclass

from knn_core.errors import InputError

TASKS = ("classification", "regression")
DECIMALS = (".", ",")
NO_TARGET = "(nothing)"  # as the target: there is nothing to predict
# By name, and in the order that settles a tie between them. A full-width one also stands for its
# ordinary twin. " " is any run of spaces and tabs; "  " is a run of two or more, so cells may hold words.
SEPARATORS = {
    "tab": "\t",
    "semicolon": ";",
    "comma": ",",
    "bar": "|",
    "full-width comma": "，",
    "full-width semicolon": "；",
    "space": " ",
    "aligned": "  ",
}


@dataclass(frozen=True)
class ReadOptions:
    """None or empty means "guess". A column or a sheet is given by name, or by its number from 1."""

    # The format, which `parse` reads.
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None  # a name or a value from SEPARATORS, or another punctuation mark
    decimal: str | None = None
    header: bool | None = None
    # The meaning, which `interpret` reads.
    target: str | None = None
    task: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    text: tuple[str, ...] = ()  # free text, compared by its terms
    id: tuple[str, ...] = ()  # names a row, and is no feature
    group: str | None = None  # a split keeps each group's rows together
    time: str | None = None  # a split tests only on later rows
    missing: tuple[str, ...] = ()  # more spellings of a gap
    match_case: bool = False  # keep `Yes` and `yes` apart

    def __post_init__(self) -> None:
        for name, choices in (("task", TASKS), ("decimal", DECIMALS)):
            if getattr(self, name) not in (None, *choices):
                raise InputError(
                    f"{name} must be {choices[0]!r} or {choices[1]!r}, not {getattr(self, name)!r}."
                )


GUESS_ALL = ReadOptions()
