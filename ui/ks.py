"""Values of k that are answered together, so that moving the slider needs no new search."""

# This bounds what is held for each row.
KS_PER_SEARCH = 30


def searched_ks(k: int) -> range:
    first = (k - 1) // KS_PER_SEARCH * KS_PER_SEARCH + 1
    return range(first, first + KS_PER_SEARCH)
