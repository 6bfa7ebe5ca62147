"""The packages of the root package.json, installed when a test first needs them.

axe = node_modules() / "axe-core/axe.min.js"
run("eslint", "server/web")
"""

import fcntl
import functools
import hashlib
import os
import subprocess

from support.nodes import CHECKOUT

REACT_INBOX = CHECKOUT / "examples/react-inbox"
INSTALL = ("npm", "install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund")
MANIFESTS = (CHECKOUT / "package.json", CHECKOUT / ".npmrc", REACT_INBOX / "package.json")
PATIENCE_SECONDS = 300


@functools.cache
def node_modules():
    folder = CHECKOUT / "node_modules"
    stamp = folder / ".installed"
    wanted = hashlib.sha256(b"".join(file.read_bytes() for file in MANIFESTS)).hexdigest()
    with (CHECKOUT / ".npm-install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            _output_of(INSTALL, CHECKOUT, os.environ)
            stamp.write_text(wanted)
    return folder


def run(*command, cwd=CHECKOUT, **env):
    """What `node`, `npm` or an installed program prints. It must succeed."""
    path = f"{node_modules() / '.bin'}{os.pathsep}{os.environ['PATH']}"
    return _output_of(command, cwd, {**os.environ, "PATH": path, **env})


def _output_of(command, cwd, env):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout
