"""Every size limit. Readers check them before they spend the memory."""

import os
from dataclasses import dataclass
from pathlib import Path

from knn_core.errors import InputError

MEGABYTE = 1_000_000
# Input at the full limits needs a host of this size; a smaller host takes proportionally less.
FULL_SIZE_HOST = 8_000 * MEGABYTE
CGROUP_MEMORY_FILES = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def host_share() -> float:
    """The container's memory limit as a share of a full-size host; 1 where there is no limit."""
    caps = [path.read_text().strip() for path in CGROUP_MEMORY_FILES if path.is_file()]
    return min([1.0, *(int(cap) / FULL_SIZE_HOST for cap in caps if cap.isdigit())])


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str
    smallest_on_small_host: int

    @property
    def value(self) -> int:
        """The limit in force: the default, shrunk on a small host, or lowered by its variable."""
        fitting = max(self.smallest_on_small_host, int(self.default * HOST_SHARE))
        setting = os.environ.get(self.variable) or str(fitting)
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"{self.variable} must be a whole number above 0, not {setting!r}.")
        return min(fitting, int(setting))

    def check(self, amount: float, subject: str) -> None:
        """Refuse `amount`, given in this limit's unit, if it is too much. `subject` starts the sentence."""
        if amount > self.value:
            raise InputError(f"{subject} is over the limit of {self.value:,} {self.unit}.")


HOST_SHARE = host_share()

UPLOAD_MB = Limit("KNN_MAX_UPLOAD_MB", 200, "MB for one file", 10)
ROWS = Limit("KNN_MAX_ROWS", 2_000_000, "rows", 100_000)
COLUMNS = Limit("KNN_MAX_COLUMNS", 2_000, "columns", 2_000)
CELLS = Limit("KNN_MAX_CELLS", 100_000_000, "cells", 5_000_000)
ARCHIVE_ENTRIES = Limit("KNN_MAX_ARCHIVE_ENTRIES", 200_000, "entries", 10_000)
UNPACKED_MB = Limit("KNN_MAX_UNPACKED_MB", 500, "MB unpacked", 25)
MEGAPIXELS = Limit("KNN_MAX_MEGAPIXELS", 50, "megapixels", 13)
TEXT = Limit("KNN_MAX_TEXT_MILLIONS", 40, "million characters of text", 2)
MEMORY_MB = Limit("KNN_MAX_MEMORY_MB", 5_000, "MB for all visitors' tables together", 300)
K = Limit("KNN_MAX_K", 200, "neighbours", 200)
