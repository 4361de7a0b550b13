class BankwireError(Exception):
    """Something a user can fix. The message is one line that names the cause."""


class InvalidMessageError(BankwireError, ValueError):
    """An article or a piece of feedback breaks the contract."""
