import os
import sys
from pathlib import Path


def main() -> None:
    """The `inkdesk` command. Ctrl-C while it is still loading ends it without a traceback."""
    if sys.stderr is None:  # pythonw has no console, and libraries' progress bars fail without one
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    try:
        from studio import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
