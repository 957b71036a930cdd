"""The two exceptions that cross layers."""


class InkdeskError(Exception):
    """A failure whose message is written for the user: it names the file or input, and the cause."""


class Cancelled(Exception):
    """Unwinds a job whose result is no longer wanted."""
