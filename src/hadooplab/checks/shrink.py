"""Cutting a failing input down to one that a person can take in."""

from collections.abc import Callable

_MAX_RUNS = 60


def shrink_fully[T](items: list[T], still_fails: Callable[[list[T]], bool]) -> list[T]:
    """For a test that is only a calculation, so that the number of tries does not matter."""
    while len(fewer := shrink(items, still_fails)) < len(items):
        items = fewer
    return items


def shrink[T](items: list[T], still_fails: Callable[[list[T]], bool]) -> list[T]:
    """Drop ever smaller runs of items, in a bounded number of tries. Early ones are kept."""
    runs, size = 0, (len(items) + 1) // 2
    while size and len(items) > 1:
        end = len(items)
        while end > 0 and size < len(items):
            if runs == _MAX_RUNS:
                return items
            runs += 1
            start = max(end - size, 0)
            if still_fails(shorter := items[:start] + items[end:]):
                items = shorter
            end = start
        size = min(size // 2, (len(items) + 1) // 2) if size > 1 else 0
    return items
