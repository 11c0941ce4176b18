"""Telling the user that a job will take minutes, from how fast it has gone so far."""

LONG_SECONDS = 60
SECONDS_TO_JUDGE = 3  # the first moments go to compiling and setting up, and say little


def time_left(seconds: float, share: float) -> str | None:
    """A sentence if a job that has done this share in so many seconds has minutes to go."""
    if seconds < SECONDS_TO_JUDGE or share <= 0:
        return None
    left = seconds * (1 - share) / share
    return f"About {left / 60:,.0f} min to go." if left >= LONG_SECONDS else None
