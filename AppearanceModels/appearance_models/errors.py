"""The two failures that users are meant to see. Anything else is a bug."""


class InputError(Exception):
    """Bad input. The message names the file or node, the cause and what to do."""


class NotFoundError(Exception):
    """The structure is not in the scan. The message gives the reason."""
