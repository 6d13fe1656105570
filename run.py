"""Set up a private environment from the lock files, then run the demo or the tests in it.

python run.py demo [options of `wmft demo`]
python run.py test [options of pytest]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
JOBS = {
    "demo": ("requirements.lock", ["appliance", "demo"]),
    "test": ("requirements-dev.lock", ["pytest", "--numprocesses=2", "--dist=loadfile"]),
}


def install(lock: Path) -> None:
    """Install what the lock file names and the project itself, unless both are there already."""
    wanted = hashlib.sha256(lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed-{wanted[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {ENVIRONMENT}; this happens once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, "--require-hashes", "--requirement", str(lock)], check=True)
    subprocess.run([*pip, "--editable", str(ROOT)], check=True)
    stamp.touch()


def main() -> int | str:
    if sys.version_info < (3, 11):  # noqa: UP036
        return "This needs Python 3.11 or later."
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        return __doc__
    lock, module = JOBS[sys.argv[1]]
    try:
        install(ROOT / lock)
    except subprocess.CalledProcessError:
        return "The installation failed for the reason above; mend it and run this again."
    return subprocess.run([str(PYTHON), "-m", *module, *sys.argv[2:]], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
