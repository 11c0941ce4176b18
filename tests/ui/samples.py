"""Tables for the pages' tests."""

import numpy as np


def plants(rows=120, seed=0):
    """Height and soil decide the kind. The four probes are noise, so tuning has something to gain."""
    random = np.random.default_rng(seed)
    lines = ["plant id,height,soil,probe a,probe b,probe c,probe d,kind"]
    for row in range(rows):
        height, soil = round(random.uniform(10, 90), 1), ("clay", "sand")[random.integers(2)]
        kind = "fern" if height < 45 + 10 * (soil == "clay") else "palm"
        lines.append(f"P{row:04},{height},{soil},{','.join(map(str, random.random(4).round(2)))},{kind}")
    return "\n".join(lines).encode()


def subjects():
    """A reading tells who gave it, and the outcome depends on the subject alone."""
    random = np.random.default_rng(0)
    lines = ["subject,a,b,outcome"]
    for subject in range(30):
        place, outcome = random.random(2) * 100, ("ill", "well")[random.integers(2)]
        for a, b in place + random.normal(0, 0.1, (10, 2)):
            lines.append(f"s{subject},{a:.3f},{b:.3f},{outcome}")
    return "\n".join(lines).encode()
