"""Copies of the package that lack one safeguard, to show that the checker notices."""

import shutil

from support.nodes import CHECKOUT

PACKAGES = ("engine", "graph", "migrations", "server", "storage")

# The module, and the lines at its end that undo the guard.
GUARDS = {
    "idempotency": ("engine/operations/receipts.py", "Keyed.sign = lambda *_: asyncio.sleep(0)"),
    "resuming": (
        "engine/operations/live.py",
        "Live.watch_events = lambda self, filter, after, watch=Live.watch_events: watch(self, filter)",
    ),
    "polling": ("engine/executor.py", "Executor.watch = lambda _: asyncio.sleep(1)"),
}


def copy_without(guard, folder):
    """Gives the folder to put on PYTHONPATH."""
    root = folder / "taskinbox"
    for package in PACKAGES:
        shutil.copytree(CHECKOUT / package, root / package)
    # It then comes before the installed package, and hides all of it.
    (root / "__init__.py").touch()
    module, lines = GUARDS[guard]
    (root / module).write_text(f"{(root / module).read_text()}\nimport asyncio\n{lines}\n")
    return folder
