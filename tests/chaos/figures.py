"""What a run did, as the table in docs/reliability.md."""

from collections import Counter

from chaos.checker import refusal


def table(entries, found):
    [load] = entries["load"]
    commands, events = entries["command"], Counter(event["type"] for event in entries["event"])
    faults = Counter(fault["name"].replace("_", " ") for fault in entries["fault"])
    hooked = [each["id"] for each in entries["hooked"]]
    rows = {
        "PostgreSQL, seed": f"{load['postgres']}, {load['seed']}",
        "Seconds under load": round(load["seconds"]),
        "Commands answered": len(commands),
        "Of those, refused as the loser of a race": sum(bool(refusal(each)) for each in commands),
        "Of those, sent twice at once": sum(len(each["answers"]) > 1 for each in commands),
        "Requests repeated after a fault": len(entries["retry"]),
        "Faults": f"{faults.total()}: {', '.join(f'{name} {n}' for name, n in sorted(faults.items()))}",
        "Workflows": len(entries["workflow"]),
        "Deadlines that fired": events["TASK_EXPIRED"],
        "Reminders that fired": events["TASK_REMINDER"],
        "Events in the feed": events.total(),
        "Subscriptions resumed from a cursor": len(entries["resumption"]),
        "Times that the live list was told to read again": len(entries["resync"]),
        "Events that reached the webhook": len(set(hooked)),
        "Repeated deliveries": len(hooked) - len(set(hooked)),
        "Violations": sum(map(len, found.values())),
    }
    lines = [f"| {name} | {f'{n:,}' if isinstance(n, int) else n} |" for name, n in rows.items()]
    return "\n".join(["| Measure | Value |", "|---|---|", *lines])
