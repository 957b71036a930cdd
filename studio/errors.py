"""The failures that cross layers."""

_OUT_OF_MEMORY = (
    "out of memory",  # CUDA and MPS
    "allocate memory",  # torch on Linux and macOS
    "insufficient memory",  # OpenCV
    "not enough memory",  # torch on Windows, and Windows itself
    "paging file is too small",
    "bad allocation",  # C++ on Windows
    "bad_alloc",
)


class InkdeskError(Exception):
    """A failure whose message is written for the user: it names the file or input, and the cause."""


class Cancelled(Exception):
    """Unwinds a job whose result is no longer wanted."""


def is_out_of_memory(error: BaseException) -> bool:
    """torch and OpenCV report a failed allocation through errors of their own."""
    return isinstance(error, MemoryError) or any(words in str(error).lower() for words in _OUT_OF_MEMORY)
