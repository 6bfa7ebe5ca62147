"""The error that stops a command before it has begun its work."""


class StartupError(Exception):
    """Something that the operator must put right. The message says what, and is shown with no traceback."""
