"""Taking a measurement, and refusing one whose answers are wrong."""

import asyncio
import math
import statistics
import time

from .report import number


class WrongAnswer(Exception):
    pass


def require(holds, what, found=None):
    if not holds:
        raise WrongAnswer(what if found is None else f"{what}: {found!r:.1500}")


class Rates(list):
    """Work a second, one for each round."""

    @property
    def median(self):
        return statistics.median(self)

    def over(self, others):
        """Round by round, since a shared machine's speed drifts during a run."""
        return statistics.median(own / other for own, other in zip(self, others, strict=True))

    def __str__(self):
        return f"{number(self.median)} ({number(min(self))} to {number(max(self))})"


class Timings(list):
    """Seconds, one for each call."""

    @property
    def median_ms(self):
        return statistics.median(self) * 1000

    @property
    def p99_ms(self):
        return sorted(self)[math.ceil(len(self) * 0.99) - 1] * 1000

    def cells(self, way=""):
        figures = {"median ms": self.median_ms, "p99 ms": self.p99_ms, "calls": len(self)}
        return {f"{way} {name}".strip(): figure for name, figure in figures.items()}

    async def of(self, call):
        began = time.perf_counter()
        result = await call
        self.append(time.perf_counter() - began)
        return result


async def in_turn(rounds, contenders, warm_up=1):
    """Gives each contender's `Rates`. Each is a function that runs a round and gives its rate."""
    rates = {name: Rates() for name in contenders}
    for contender in [*contenders.values()] * warm_up:
        await contender()
    for _ in range(rounds):
        for name, contender in contenders.items():
            rates[name].append(await contender())
    return rates


async def rate_of(workers, jobs, work):
    """Jobs a second, with each worker taking the next job as soon as `work(worker, job)` is done."""
    jobs, done = iter(jobs), 0

    async def keep_working(worker):
        nonlocal done
        for job in jobs:
            await work(worker, job)
            done += 1

    began = time.perf_counter()
    await asyncio.gather(*map(keep_working, workers))
    return done / (time.perf_counter() - began)


def for_seconds(seconds, jobs):
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        yield next(jobs)
