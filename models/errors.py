"""The errors that a user can fix."""


class ModelError(Exception):
    """Base of every error in this package that a user can fix. Its message names the cause."""


class DataError(ModelError):
    """A file of rows that can't be read, or rows that can't be used."""


class DamagedModelError(ModelError):
    """A saved model that is incomplete, altered, or of another format."""
