"""Counts in messages. It imports nothing."""


def counted(count: int, one: str, many: str = "") -> str:
    """1 label, and 1,200 labels. Give `many` where an s is not enough: entry, entries."""
    return f"1 {one}" if count == 1 else f"{count:,} {many or one + 's'}"
