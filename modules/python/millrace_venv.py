"""`requirementsPath`: a virtualenv in the user's cache for each set of requirements."""

import fcntl
import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

LAYOUT_VERSION = "1"
LAST_WORDS = 600


class InstallError(Exception):
    pass


def local_inputs(path: Path, found: dict[Path, bytes]) -> dict[Path, bytes]:
    """The digests of a requirements file, of those it includes, and of the archives they name."""
    content = path.read_bytes()
    found[path] = hashlib.sha256(content).digest()
    text = content.decode(errors="replace")
    for name in re.findall(r"(?m)^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)", text):
        included = (path.parent / name).resolve()
        if included.is_file() and included not in found:
            local_inputs(included, found)
    for name in re.findall(r"(?m)^\s*(\S+\.(?:whl|zip|tar\.gz))\b", text):
        if os.path.isfile(name):
            found[Path(name).resolve()] = hashlib.sha256(Path(name).read_bytes()).digest()
    return found


def run(*command: str) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if done.returncode:
        words = " ".join(done.stdout.decode(errors="replace").split())[-LAST_WORDS:]
        raise InstallError(f"{command[2]} exited with code {done.returncode}: {words}")


def install(requirements: str) -> str:
    """Returns the virtualenv's interpreter."""
    inputs = local_inputs(Path(requirements).resolve(), {})
    key = repr((LAYOUT_VERSION, sys.executable, sys.version, inputs))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    folder = cache / "millrace" / "venvs" / hashlib.sha256(key.encode()).hexdigest()[:24]
    python, marker = str(folder / "bin" / "python"), folder / "complete"
    if marker.exists():
        return python
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Another run may be making the same one.
        if not marker.exists():
            print(f"Installing {requirements} into {folder}")
            run(sys.executable, "-m", "venv", "--clear", str(folder))
            quietly = ("--quiet", "--no-input", "--disable-pip-version-check")
            run(python, "-m", "pip", "install", *quietly, f"--requirement={requirements}")
            marker.touch()
    return python
