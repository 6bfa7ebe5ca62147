"""Finds the PostgreSQL programs that are installed on this machine."""

import glob
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .faults import StartupError

OLDEST_VERSION = 15

# Most packagers keep the server's programs off the PATH.
PACKAGED_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


@dataclass(frozen=True, slots=True)
class Programs:
    folder: Path
    version: int


def find_programs(folder: Path | None = None, *, version: int | None = None) -> Programs:
    """The newest programs that will do. Data that exists needs the major `version` that wrote it."""
    found = [
        Programs(candidate, _major_version(candidate))
        for candidate in ([folder.absolute()] if folder else _usual_folders())
        if (candidate / "postgres").is_file() and (candidate / "initdb").is_file()
    ]
    fitting = [each for each in found if each.version >= OLDEST_VERSION and version in (None, each.version)]
    if fitting:
        return max(fitting, key=lambda each: each.version)
    wanted = f"{version}, which wrote the data folder," if version else f"{OLDEST_VERSION} or newer"
    others = "".join(f" {each.folder} has version {each.version}." for each in found)
    raise StartupError(
        f"PostgreSQL {wanted} was not found {f'in {folder}' if folder else 'on this machine'}.{others} "
        "Install it (apt install postgresql, brew install postgresql@17), name the folder of its programs in "
        "TASKINBOX_POSTGRES_PROGRAMS, or set TASKINBOX_DATABASE_URL to use a server that is already running."
    )


def _usual_folders() -> list[Path]:
    folders = [Path(match).resolve() for pattern in PACKAGED_FOLDERS for match in glob.glob(pattern)]
    if on_path := shutil.which("initdb"):
        folders.append(Path(on_path).resolve().parent)
    return list(dict.fromkeys(folders))


def _major_version(folder: Path) -> int:
    answer = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True, check=False)
    number = re.search(r"\d+", answer.stdout)
    return int(number[0]) if number else 0
