"""Telling the user that a job will take minutes, from how fast it has gone so far."""

from time import monotonic

LONG_SECONDS = 60
SECONDS_TO_JUDGE = 3


class Pace:
    """Counts from a job's first report, since the time before that goes to compiling and setting up."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None

    def time_left(self, share: float) -> str | None:
        """A sentence if the job, which has done this share, has minutes to go."""
        self._first = start, first_share = self._first or (monotonic(), share)
        seconds = monotonic() - start
        if seconds < SECONDS_TO_JUDGE or share <= first_share:
            return None
        left = seconds * (1 - share) / (share - first_share)
        return f"About {left / 60:,.0f} min to go." if left >= LONG_SECONDS else None
