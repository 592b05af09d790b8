"""The timing of a score. It runs in the peers' environment too, so it needs only the standard library."""

import time
from collections.abc import Callable, Mapping, Sequence

SECONDS = 2


def time_scores(measures: Mapping[str, Callable[[str, str], float]], pairs: Sequence[tuple[str, str]]) -> None:
    for name, measure in measures.items():
        measure(*pairs[0])
        start, rounds = time.process_time(), 0
        while time.process_time() - start < SECONDS:
            mean, rounds = sum(measure(*pair) for pair in pairs) / len(pairs), rounds + 1
        each = 1000 * (time.process_time() - start) / rounds / len(pairs)
        print(f"{name:<32}{each:7.3f} CPU ms a page, mean {mean:.4f}")
