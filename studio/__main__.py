import sys


def main() -> None:
    """The `inkdesk` command. Ctrl-C while it is still loading ends it without a traceback."""
    try:
        from studio import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
