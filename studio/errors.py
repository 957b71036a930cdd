"""The failures that cross layers."""


class InkdeskError(Exception):
    """A failure whose message is written for the user: it names the file or input, and the cause."""


class Cancelled(Exception):
    """Unwinds a job whose result is no longer wanted."""


def is_out_of_memory(error: BaseException) -> bool:
    """torch and OpenCV report a failed allocation through errors of their own."""
    words = ("out of memory", "allocate memory", "insufficient memory")
    return isinstance(error, MemoryError) or any(word in str(error).lower() for word in words)
