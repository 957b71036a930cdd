"""Sets Inkdesk up in .venv beside this file, then runs it. Needs only Python 3.11 or later.

    python start.py [FILE...]      open the window
    python start.py clean ...      any `inkdesk` command; `train ...` is `inkdesk-train`
    python start.py --test [...]   run the tests, passing the rest to pytest
    python start.py shortcut       add Inkdesk to the Start menu, Applications or the applications menu

The first run downloads the dependencies. Later ones need no network, until pyproject.toml changes.
"""

import hashlib
import os
import platform
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TESTED_TORCH = "torch==2.13.0"
TORCH_INDEX = "https://download.pytorch.org/whl/"
PYPI_BUILDS = {"win32": "cpu", "darwin": "cpu", "linux": "cu130"}  # of that torch; the Mac's includes MPS
# Best first: the lowest and highest compute capability that each runs on, and its oldest driver.
CUDA_BUILDS = {"cu130": (7.5, float("inf"), 580), "cu126": (5.0, 9.0, 528)}
PIP_INSTALL = ("-m", "pip", "install", "--disable-pip-version-check")
NVIDIA_SMI_SECONDS = 30


def set_up(extras: str) -> None:
    """Install, unless this very pyproject.toml was installed from this very folder."""
    stamp = VENV / f"inkdesk{extras}.stamp"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    if reason := why_no_torch():
        sys.exit(f"Inkdesk needs PyTorch, which has no build for {reason}")
    say(f"Setting Inkdesk up in {VENV}. The first time, this takes a few minutes.")
    usable = PYTHON.exists() and has("pip")
    if not usable and not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        sys.exit("Could not make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv")
    if not has("torch"):  # one that the user put there stays
        install_torch(torch_build())
    if not succeeds(PYTHON, *PIP_INSTALL, "-e", f".{extras}"):
        sys.exit("The installation failed, for the reason above. Run this again to carry on from there.")
    stamp.write_text(wanted)


def why_no_torch() -> str:
    """The rest of a sentence, or nothing on a computer that torch runs on."""
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        return "Intel Macs. If this Mac has Apple silicon, this Python is an Intel one: install a native one."
    if sys.platform == "win32" and sysconfig.get_platform() == "win-arm64":
        return "Windows on ARM on PyPI. Windows 11 can emulate an x64 Python, which is untested."
    if sys.maxsize < 2**32:
        return "a 32-bit Python. Install a 64-bit one."
    return ""


def nvidia_card() -> tuple:
    """The first card's compute capability and its driver's major version; zeros without one."""
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, check=True, timeout=NVIDIA_SMI_SECONDS).stdout
        capability, driver = answer.splitlines()[0].split(b",")
        return float(capability), int(driver.split(b".")[0])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return 0, 0


def torch_build() -> str:
    capability, driver = nvidia_card()
    fitting = [name for name, (oldest, newest, _) in CUDA_BUILDS.items() if oldest <= capability <= newest]
    for name in fitting:
        if driver >= CUDA_BUILDS[name][2]:
            return name
    if fitting:
        say("The NVIDIA driver is too old for PyTorch. Inkdesk will use the CPU until you update it.")
    return fitting[0] if fitting else "cpu"


def install_torch(build: str) -> None:
    """Without its dependencies, which come with Inkdesk's. If no index has it, that step picks another."""
    install, exact = (PYTHON, *PIP_INSTALL, "--no-deps"), f"{TESTED_TORCH}+{build}"
    if build != PYPI_BUILDS.get(sys.platform, build):
        # PyPI has one build for each system, but a mirror that pip is set to use may have them all.
        if succeeds(*install, "-qqq", exact):
            return
        if succeeds(*install, "--retries", 1, "--index-url", TORCH_INDEX + build, exact):
            return
        say(f"{exact} is out of reach, so PyPI's build is used. To try again later, delete {VENV}.")
    succeeds(*install, TESTED_TORCH)


def say(message: str) -> None:
    print(message, file=sys.stderr)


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
    return wait_for(command)  # Windows has no true exec: the shell would not wait


def wait_for(command: list) -> int:
    """Ctrl-C reaches the child too, which may have a checkpoint to save. `call` would kill it in 0.25 s."""
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
