"""The command line of scripts/bench."""

import argparse
import fcntl
import gc
import json
import logging
import os
import resource
import sys
import time
from pathlib import Path

import uvloop
from taskinbox.server.cluster import Cluster

from .cases import LONG, MAIN, WIDE
from .data.copies import MOST_COPIES
from .data.databases import Databases
from .data.seeds import SEED_TASKS
from .report import say
from .rig import Rig

GROUPS = {"main": MAIN, "wide": WIDE} | {name: {name: case} for name, case in (MAIN | WIDE | LONG).items()}
POSTGRESQL = {"shared_buffers": "2GB", "max_wal_size": "8GB", "maintenance_work_mem": "512MB"}
OPEN_FILES = 12_000


def read_options():
    listed = f"main: {', '.join(MAIN)}. wide: {', '.join(WIDE)}. In neither: {', '.join(LONG)}."
    parser = argparse.ArgumentParser("scripts/bench", description="Measure taskinbox.", epilog=listed)
    add = parser.add_argument
    add("names", nargs="*", default=["main"], metavar="NAME", help="cases, or `main` (the default) or `wide`")
    add("--json", action="store_true", help="end with the ratios as one line of JSON")
    add("--quick", action="store_true", help="fewer and shorter rounds")
    add("--alone", action="store_true", help="leave out the peers, and so their ratios")
    add("--only", default="", metavar="TEXT", help="of a wide case, only the rows whose name holds this")
    add("--profile", type=Path, metavar="FILE", help="profile the server, as .html or as text")
    add("--tasks", type=int, default=SEED_TASKS * MOST_COPIES, help="in the large database (%(default)s)")
    add("--folder", type=Path, default=Path(".bench"), help="where the databases are kept (%(default)s)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in GROUPS]:
        parser.error(f"there is no case {unknown[0]}. {listed}")
    if options.tasks % SEED_TASKS or not 5 <= options.tasks // SEED_TASKS <= MOST_COPIES:
        parser.error(f"--tasks takes 5 to {MOST_COPIES} times {SEED_TASKS}")
    return options


async def run(rig, cases):
    for case in cases:
        say(f"== {case.__name__}")
        began = time.monotonic()
        with rig.report.attempt(case.__name__):
            await case(rig)
        say(f"  in {time.monotonic() - began:.0f} s")
        await rig.databases.restore()
        gc.collect()


def main():
    options = read_options()
    # Some workflows are made to fail.
    logging.getLogger("taskinbox.definitions").setLevel(logging.ERROR)
    cases = dict.fromkeys(case for name in options.names for case in GROUPS[name].values())
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, OPEN_FILES), hard))
    # A pause of the load generator would be counted against the server.
    gc.freeze()
    gc.set_threshold(100_000)
    with (
        Cluster(options.folder, settings=POSTGRESQL) as cluster,
        (cluster.folder / "run.lock").open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        copies = options.tasks // SEED_TASKS
        rig = Rig(Databases(cluster), copies, options.quick, options.alone, options.only, options.profile)
        uvloop.run(run(rig, cases))
    print(f"{options.tasks:,} tasks in the large database, {os.cpu_count()} cores.\n{rig.report.markdown()}")
    if failed := rig.report.failed:
        say(f"Failed: {', '.join(failed)}")
    if options.json:
        print("\n" + json.dumps({"ratios": rig.report.ratios}))
    sys.exit(bool(failed))


main()
