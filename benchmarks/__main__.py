"""`python -m benchmarks [NAME...]` prints a Markdown table for each benchmark."""

import argparse
import os
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Result

HERE = Path(__file__).parent
HEADER = "| | Time | Baseline | Ratio | Peak memory |\n|---|---|---|---|---|"


def row(result: Result) -> str:
    def clock(seconds: float) -> str:
        return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"

    against = (
        f"{clock(result.baseline)} | {result.baseline / result.seconds:.1f}x" if result.baseline else " | "
    )
    memory = f"{result.megabytes:.0f} MB" if result.megabytes else ""
    return f"| {result.name} | {clock(result.seconds)} | {against} | {memory} |"


def main() -> None:
    names = sorted({module.name for module in pkgutil.iter_modules([str(HERE)])} - {"__main__", "harness"})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--data", type=Path, default=HERE.parent.parent / "shared" / "data")
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["INKDESK_HOME"] = home
        for name in options.names:
            print(f"\n## {name.capitalize()}\n\n{HEADER}")
            for result in import_module(f"benchmarks.{name}").run(options.data):
                print(row(result), flush=True)


if __name__ == "__main__":
    main()
