"""Whole commands, from the start of Python to the exit, with the kernels already compiled."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.samples import dating_like, enlarged
from benchmarks.timing import best_of, print_table, reference_folder

SIZES = (1_000, 100_000, 1_000_000)
TABLE_COMMANDS = (
    "predict -r FILE -t FILE -o OUT",
    "predict -r FILE -t FILE -o OUT --explain 1",
    "predict -r FILE -t FILE -o OUT --tune",
    "fit FILE -o MODEL",
    "predict -m MODEL -t FILE -o OUT",
    "similar FILE -o OUT",
    "sweep FILE",
    "sweep FILE --positive 1 --cost 5:1",
    "sweep FILE --holdout 0.2 --baselines",
    "sweep FILE --loo",
    "sweep FILE --holdout 0.2 --tune",
)


def seconds(command: str, **files: Path) -> str:
    words = [sys.executable, "-m", "knn_core", *(str(files.get(word, word)) for word in command.split())]
    run = partial(subprocess.run, words, check=True, capture_output=True)
    return f"{best_of(run, 1 if '--tune' in command else 2):.2f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for rows in SIZES:
            (folder / str(rows)).write_bytes(dating_like(rows))
        print_table(
            ["Command", *(f"{rows:,} rows" for rows in SIZES)],
            (
                [
                    f"`{command}`",
                    *(
                        seconds(
                            command, FILE=folder / str(rows), OUT=folder / "out", MODEL=folder / f"{rows}.knn"
                        )
                        for rows in SIZES
                    ),
                ]
                for command in TABLE_COMMANDS
            ),
        )
        reference = reference_folder()
        photo = reference / "pictures" / "phone_photo.jpg"
        (folder / "large.jpg").write_bytes(enlarged(photo.read_bytes(), 12))
        files = {"PHOTO": photo, "PHOTO_12_MP": folder / "large.jpg", "BOOK_ZIP": reference / "digits.zip"}
        commands = ("--help", *(f"digits {name}" for name in files))
        print_table(
            ["Command", "Time"], ([f"`{command}`", seconds(command, **files)] for command in commands)
        )


if __name__ == "__main__":
    main()
