"""What the clients sent, heard and read, as one JSON object a line. The checker knows nothing else."""

from collections import Counter, defaultdict

import msgspec


class Journal:
    def __init__(self, file):
        self._file = file
        self.counts = Counter()

    def note(self, kind, **fields):
        self.counts[kind] += 1
        self._file.write(msgspec.json.encode([kind, fields]) + b"\n")


def read_journal(path):
    """The entries of each kind, in the order written."""
    entries = defaultdict(list)
    with path.open("rb") as file:
        for kind, fields in map(msgspec.json.decode, file):
            entries[kind].append(fields)
    return entries
