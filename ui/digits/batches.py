"""Uploads of digits, opened and sorted by what they are for."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from uuid import uuid4

from knn_core.digits.files.sources import (
    CORRECTIONS,
    TRAINING,
    File,
    Roles,
    chosen_files,
    gather,
    split_roles,
)
from knn_core.errors import InputError
from knn_core.model.model_file import is_model_file
from knn_core.runtime.caching import lazy
from ui.uploads import Upload

MODEL, EXAMPLE = "model", "example"


def new_key() -> str:
    return uuid4().hex


@dataclass(frozen=True, eq=False)
class Source:
    """One upload: a file, or the files in a zip."""

    name: str
    size: int  # in bytes
    files: Sequence[File]
    key: str = field(default_factory=new_key)

    def among(self, files: Collection[File]) -> Self:
        return replace(self, files=[file for file in self.files if file in files])


def files_of(sources: Iterable[Source]) -> list[File]:
    return gather(source.files for source in sources)


def title_of(sources: Sequence[Source]) -> str:
    return sources[0].name if len(sources) == 1 else f"{len(sources):,} files"


@dataclass(eq=False)
class Batch:
    """Files that were uploaded together."""

    uploads: Sequence[Upload]
    purpose: str | None = None  # TRAINING, CORRECTIONS, MODEL or EXAMPLE; by default the files say

    @lazy
    def models(self) -> list[Upload]:
        return [
            upload
            for upload in self.uploads
            if self.purpose == MODEL or upload.name.lower().endswith(".knn") or is_model_file(upload.data)
        ]

    @lazy
    def opened(self) -> tuple[list[Source], list[str]]:
        """The other uploads, and a sentence for each that cannot be opened."""
        sources, problems = [], []
        for name, data in (upload for upload in self.uploads if upload not in self.models):
            try:
                if not (files := chosen_files(name, data)):
                    raise InputError(f"{name} has no files in it.")
                sources.append(Source(name, len(data), files))
            except InputError as error:
                problems.append(str(error))
        return sources, problems

    def roles(self) -> Roles:
        files = files_of(self.opened[0])
        if self.purpose == CORRECTIONS:
            return Roles(files, [], [])
        roles = split_roles(files)
        is_all_training = {file.role for file in roles.others if file.kind != "stray"} == {TRAINING}
        if not roles.training and (self.purpose == TRAINING or is_all_training):
            return Roles(roles.corrections, roles.others, [])
        return roles

    def sources(self, files: Sequence[File]) -> tuple[Source, ...]:
        wanted = set(files)
        return tuple(part for source in self.opened[0] if (part := source.among(wanted)).files)
