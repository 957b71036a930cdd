"""`python -m benchmarks [NAME...]` prints a Markdown table for each benchmark."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Result

NAMES = (
    "lines",
    "vectors",
    "ink",
    "search",
    "matte",
    "cartoon",
    "canvas",
    "coloring",
    "flats",
    "endurance",
    "files",
)
HEADER = "| | Time | Baseline | Ratio | Memory | Longest stall |\n|---|---|---|---|---|---|"
# Each library reads its own variable as it loads.
HELD_TO_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-CLX",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def row(result: Result) -> str:
    ratio = f"{result.baseline / result.seconds:.1f}x" if result.baseline else ""
    memory = f"{result.megabytes:.0f} MB" if result.megabytes else ""
    cells = (
        result.name,
        format_seconds(result.seconds),
        format_seconds(result.baseline),
        ratio,
        memory,
        format_seconds(result.stall),
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=", ".join(NAMES))
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--avx2", action="store_true", help="as on most laptops: no AVX-512, so float32")
    options = parser.parse_args()
    if options.avx2:
        os.environ.update(HELD_TO_AVX2)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["INKDESK_HOME"] = home
        for name in options.names:
            print(f"\n## {name.capitalize()}\n\n{HEADER}")
            folder = Path(tempfile.mkdtemp(dir=home)).resolve()
            for result in import_module(f"benchmarks.{name}").run(options.data, folder):
                print(row(result), flush=True)


if __name__ == "__main__":
    main()
