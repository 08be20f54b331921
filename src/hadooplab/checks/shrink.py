"""Cutting a failing input down to one that a person can take in."""

from collections.abc import Callable

_MAX_RUNS = 30


def shrink[T](items: list[T], still_fails: Callable[[list[T]], bool]) -> list[T]:
    """Drop ever smaller runs of items, in a bounded number of tries. The order is kept."""
    runs, size = 0, (len(items) + 1) // 2
    while size and len(items) > 1:
        start = 0
        while start < len(items) and size < len(items):
            if runs == _MAX_RUNS:
                return items
            runs += 1
            shorter = items[:start] + items[start + size :]
            if still_fails(shorter):
                items = shorter
            else:
                start += size
        size = min(size // 2, (len(items) + 1) // 2) if size > 1 else 0
    return items
