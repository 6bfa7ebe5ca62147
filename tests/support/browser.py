"""The machine's Chromium. While it runs its thread has an event loop, so keep it no longer than a module."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PATIENCE_MILLISECONDS = 30_000


@contextmanager
def chromium():
    named = os.environ.get("TASKINBOX_TEST_CHROMIUM")
    path = named or shutil.which("chromium-headless-shell") or shutil.which("chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
