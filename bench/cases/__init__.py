"""The cases by name. Each is a function of a `Rig`."""

from . import (
    churn,
    commands,
    fanout,
    mutations,
    pages,
    reads,
    stalls,
    startup,
    subscriptions,
    timers,
    workers,
    worst_payloads,
)

MAIN = {
    "page_vs_postgraphile": pages.page_vs_postgraphile,
    "page_vs_strawberry": pages.page_vs_strawberry,
    "page_1m_vs_10k": pages.page_1m_vs_10k,
    "decisions_vs_dbos": commands.commands_vs_dbos,
    "starts_vs_dbos": commands.commands_vs_dbos,
    "fanout_vs_strawberry": fanout.fanout_vs_strawberry,
    "sockets": fanout.sockets,
    "completions": commands.completions,
    "startup": startup.startup,
}
WIDE = {
    "reads": reads.reads,
    "skewed": reads.skewed,
    "large_payloads": reads.large_payloads,
    "mutations": mutations.mutations,
    "subscriptions": subscriptions.subscriptions,
    "claim_next": workers.claim_next,
    "timers": timers.timers,
    "timer_flood": timers.timer_flood,
    "worst_payloads": worst_payloads.worst_payloads,
    "stalls": stalls.stalls,
}
LONG = {"churn": churn.churn}
"""Run only when named."""
