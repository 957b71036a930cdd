"""Sets Inkdesk up in .venv beside this file, then runs it. Needs only Python 3.11 or later.

    python start.py [FILE...]      open the window
    python start.py clean ...      any `inkdesk` command; `train ...` is `inkdesk-train`
    python start.py --test [...]   run the tests, passing the rest to pytest
    python start.py shortcut       add Inkdesk to the applications menu (Linux)

The first run downloads the dependencies. Later ones need no network, until pyproject.toml changes.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TESTED_TORCH = "torch==2.13.0"


def set_up(extras: str) -> None:
    """Install, unless this very pyproject.toml was installed from this very folder."""
    stamp = VENV / f"inkdesk{extras}.stamp"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Setting Inkdesk up in {VENV}. The first time, this takes a few minutes.", file=sys.stderr)
    usable = PYTHON.exists() and has("pip")
    if not usable and not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        sys.exit("Could not make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv")
    install = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]
    # A torch that the user put there stays. Where the tested one has no build, the next step picks another.
    if not has("torch"):
        succeeds(*install, TESTED_TORCH)
    if not succeeds(*install, "-e", f".{extras}"):
        sys.exit("The installation failed, for the reason above. Run this again to carry on from there.")
    stamp.write_text(wanted)


def has(package: str) -> bool:
    return succeeds(PYTHON, "-c", f"import importlib.util as it; exit(not it.find_spec({package!r}))")


def succeeds(*command: object) -> bool:
    return subprocess.call([str(part) for part in command], cwd=ROOT, stdout=sys.stderr) == 0


def main(arguments: list) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is what an older Python meets)
        sys.exit(f"Inkdesk needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    modules = {"--test": "pytest", "train": "trainer"}
    module = modules.get(arguments[0] if arguments else "", "studio")
    set_up("[dev]" if module == "pytest" else "")
    if module == "pytest":
        os.chdir(ROOT)
    # -P: a folder of the user's that is named `studio` must not stand in for the package.
    command = [str(PYTHON), "-P", "-m", module, *(arguments if module == "studio" else arguments[1:])]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return subprocess.call(command)  # Windows has no true exec: the shell would not wait


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
