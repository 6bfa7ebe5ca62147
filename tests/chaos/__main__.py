"""Runs three nodes under load and faults, then checks the clients' logs. Exits with 1 on a violation."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import uvloop
from chaos.checker import violations
from chaos.figures import table
from chaos.guards import GUARDS
from chaos.journal import read_journal
from chaos.running import run

EXAMPLES_SHOWN = 3

parser = argparse.ArgumentParser(
    "scripts/chaos", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
)
parser.add_argument("--commands", type=int, default=100_000, help="send at least so many")
parser.add_argument("--faults", type=int, default=100, help="cause so many")
parser.add_argument("--seed", type=int, default=1, help="chooses the faults and what each client does")
parser.add_argument("--without", choices=GUARDS, help="run a copy of the package that lacks this guard")
parser.add_argument("--settle-seconds", type=float, default=60, help="wait so long for work left at the end")
options = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="taskinbox-chaos-"))
print(f"The logs are in {folder}, and stay there if the run fails.", file=sys.stderr)
programs = os.environ.get("TASKINBOX_TEST_POSTGRES")
entries = read_journal(uvloop.run(run(folder, **vars(options), programs=programs and Path(programs))))
found = violations(entries)
print(table(entries, found))
for promise, faults in found.items():
    print(f"\nBROKEN: {promise}, {len(faults):,} times", *faults[:EXAMPLES_SHOWN], sep="\n  ")
if found:
    sys.exit(1)
shutil.rmtree(folder)
