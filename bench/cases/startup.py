"""How long the command takes to show its help."""

import asyncio
import subprocess

from ..measuring import Timings, require
from ..rig import TASKINBOX


async def startup(rig):
    timings = Timings()
    for _ in range(rig.sized(9, 3)):
        shown = await timings.of(asyncio.to_thread(subprocess.check_output, [TASKINBOX, "--help"]))
        require(b"serve" in shown, "The help is wrong", shown)
    rig.report.figure("`taskinbox --help`", timings.median_ms, "ms", 500)
