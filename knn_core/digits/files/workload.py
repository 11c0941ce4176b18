"""Telling the user beforehand when a set of files will take minutes."""

from collections.abc import Sequence
from contextlib import suppress

from knn_core.digits.files.sources import File
from knn_core.errors import InputError
from knn_core.runtime.waiting import LONG_SECONDS

_SAMPLED = 30
# Rough costs on one core: of any picture, and of each megapixel that is decoded or searched for ink.
_SECONDS_EACH, _SECONDS_TO_DECODE, _SECONDS_TO_SEARCH = 0.003, 0.015, 0.2


def slow_job_warning(files: Sequence[File]) -> str | None:
    pictures = [file for file in files if file.kind == "picture"]
    if len(pictures) < _SAMPLED:
        return None
    from knn_core.digits.photo.pictures import WORKING_PIXELS, megapixels

    sample, seconds = pictures[:: len(pictures) // _SAMPLED], 0.0
    for file in sample:
        with suppress(InputError):  # it is reported when it is loaded
            size = megapixels(file.read(), file.name)
            seconds += (
                _SECONDS_EACH
                + _SECONDS_TO_DECODE * size
                + _SECONDS_TO_SEARCH * min(size, WORKING_PIXELS / 1e6)
            )
    seconds *= len(pictures) / len(sample)
    if seconds < LONG_SECONDS:
        return None
    return f"Reading {len(pictures):,} pictures will take about {seconds / 60:,.0f} min."
