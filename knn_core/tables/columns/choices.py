"""The columns that the options name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from knn_core.errors import InputError
from knn_core.tables.columns.names import name_key
from knn_core.tables.columns.parsed import Parsed
from knn_core.tables.options import NO_TARGET, ReadOptions
from knn_core.wording import quote, quote_all

Positions = tuple[int, ...]


@dataclass(frozen=True)
class Choices:
    """By position. `target`, `group` and `time` hold one at most."""

    target: Positions
    drop: Positions
    keep: Positions
    nominal: Positions
    numeric: Positions
    text: Positions
    id: Positions
    group: Positions
    time: Positions


def find_column(parsed: Parsed, wanted: str, aliases: Mapping[str, str]) -> int:
    """By exact name, else by number from 1, else by a name spelled a little differently."""
    wanted = str(wanted)
    if wanted in parsed.columns:
        return parsed.columns.index(wanted)
    for position in range(len(parsed.columns)):
        if wanted == str(position + 1):
            return position
    alike = [
        position
        for position, name in enumerate(parsed.columns)
        if name_key(wanted) in (name_key(name), name_key(aliases.get(name, name)))
    ]
    if len(alike) != 1:
        raise InputError(f"{parsed.name} has no column {quote(wanted)}; it has {quote_all(parsed.columns)}.")
    return alike[0]


def resolve_choices(parsed: Parsed, options: ReadOptions, aliases: Mapping[str, str]) -> Choices:
    def find(names: Sequence[str | None]) -> Positions:
        return tuple(find_column(parsed, name, aliases) for name in names if name not in (None, ""))

    lists = {name: getattr(options, name) for name in ("drop", "keep", "nominal", "numeric", "text", "id")}
    chosen = Choices(
        target=find([None if options.target == NO_TARGET else options.target]),
        group=find([options.group]),
        time=find([options.time]),
        **{name: find(columns) for name, columns in lists.items()},
    )
    exclusive = (
        {"nominal": chosen.nominal, "numeric": chosen.numeric, "text": chosen.text},
        {"dropped": chosen.drop, "kept": chosen.keep},
        {"text": chosen.text, "the target": chosen.target},
        {"an id": chosen.id, "the target": chosen.target},
        {"dropped": chosen.drop, "the target": chosen.target},
        {"the target": chosen.target, "the group": chosen.group, "the time": chosen.time},
    )
    for uses in exclusive:
        for one, other in combinations(uses, 2):
            if both := set(uses[one]) & set(uses[other]):
                name = quote(parsed.columns[min(both)])
                raise InputError(f"{parsed.name}: column {name} cannot be both {one} and {other}.")
    return chosen
