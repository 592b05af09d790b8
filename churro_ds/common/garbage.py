"""The garbage collector's rate, in the processes that are ours alone."""

import gc


def collect_garbage_seldom() -> None:
    """Imports and page records make millions of objects and few cycles, which the default rate scans in vain."""
    gc.set_threshold(50_000)
