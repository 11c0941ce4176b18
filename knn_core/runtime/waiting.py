"""Telling the user that a job will take minutes, from how fast it has gone so far."""

from time import monotonic

LONG_SECONDS = 60
SECONDS_TO_JUDGE = 3  # the first moments go to compiling and setting up, and say little


def time_left(seconds: float, share: float) -> str | None:
    """A sentence if a job that has done this share in so many seconds has minutes to go."""
    if seconds < SECONDS_TO_JUDGE or share <= 0:
        return None
    left = seconds * (1 - share) / share
    return f"About {left / 60:,.0f} min to go." if left >= LONG_SECONDS else None


class Pace:
    """Counts from a job's first report, since what came before that was mostly done once."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None

    def time_left(self, share: float) -> str | None:
        self._first = start, done = self._first or (monotonic(), share)
        return time_left(monotonic() - start, (share - done) / (1 - done) if done < 1 else 0)
