"""Works out from the clients' answers what must have happened, and compares that with what they read."""

from collections import Counter, defaultdict

from chaos.followers import HOOKED_TYPES

EFFECTS = {
    "workflowStart": ["WORKFLOW_STARTED"],
    "workflowSignal": ["WORKFLOW_SIGNALLED"],
    "taskReassign": ["TASK_REASSIGNED"],
    "taskComment": ["TASK_COMMENTED"],
    "taskClaim": ["TASK_CLAIMED"],
    "taskComplete": ["TASK_COMPLETION_RECORDED", "TASK_COMPLETED"],
}
LOST_RACES = {("taskClaim", "ALREADY_CLAIMED"), ("taskComplete", "TASK_NOT_OPEN")}
TIMERS = ("TASK_EXPIRED", "TASK_REMINDER")
# Who sets these off depends on the order of a case's commands.
BY_ANYONE = ("TASK_CREATED", "WORKFLOW_COMPLETED", *TIMERS)


def violations(entries):
    """The faults found, by the promise that they break. Empty when all were kept."""
    found = defaultdict(list)
    for check in (_answers, _cases, _finished, _subscribers, _webhook):
        for promise, fault in check(entries):
            found[promise].append(fault)
    return dict(found)


def refusal(command):
    return next((error["code"] for error in command["answers"][0]["userErrors"]), None)


def _by_case(entries):
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry["case"]].append(entry)
    return grouped


def _answers(entries):
    for entry in entries["unanswered"]:
        yield "answers", f"case {entry['case']}: {entry['reason']}"
    for command in entries["command"]:
        if any(answer != command["answers"][0] for answer in command["answers"]):
            yield "exactly once", f"one key got two answers: {command}"
        if refusal(command) and (command["name"], refusal(command)) not in LOST_RACES:
            yield "answers", f"refused without cause: {command}"
    for inbox in entries["inbox"]:
        if "review" in inbox["steps"]:
            yield "fresh reads", f"case {inbox['case']}: an inbox listed the review after its completion"


def _cases(entries):
    commands, events, workflows = (_by_case(entries[kind]) for kind in ("command", "event", "workflow"))
    for case in commands.keys() | events.keys() | workflows.keys():
        taken = [command for command in commands[case] if not refusal(command)]
        for promise, fault in _case(taken, events[case], workflows[case]):
            yield promise, f"case {case}: {fault}"


def _case(taken, events, workflows):
    def winners(name, step):
        return [each["user"] for each in taken if (each["name"], each["step"]) == (name, step)]

    reviewers, late = winners("taskComplete", "review"), not winners("taskComplete", "deadline")
    if len(reviewers) != 1 or len(winners("taskClaim", "review")) > 1:
        yield "one winner", f"completed by {reviewers}, claimed by {winners('taskClaim', 'review')}"

    expected = Counter((type, each["step"], each["user"]) for each in taken for type in EFFECTS[each["name"]])
    expected.update([("TASK_CREATED", step, None) for step in ("review", "deadline")])
    expected["WORKFLOW_COMPLETED", None, None] = 1
    expected["TASK_EXPIRED", "deadline", None] = int(late)
    happened = Counter((e["type"], e["step"], None if e["type"] in BY_ANYONE else e["actor"]) for e in events)
    for effect in expected | happened:
        # A claim has no key, and one that is repeated is renewed. A reminder lapses once its task has closed.
        renewed = effect[0] == "TASK_CLAIMED" and happened[effect] > expected[effect] > 0
        reminded = effect == ("TASK_REMINDER", "deadline", None) and happened[effect] == 1
        if happened[effect] != expected[effect] and not renewed and not reminded:
            promise = "timers" if effect[0] in TIMERS else "exactly once"
            yield promise, f"{effect} happened {happened[effect]} times, not {expected[effect]}"

    ends = [(each["status"], each["result"]) for each in workflows]
    if reviewers and ends != [("COMPLETED", {"reviewer": reviewers[0], "late": late})]:
        yield "exactly once", f"it ended as {ends}"


def _finished(entries):
    for task in entries["unfinished"]:
        yield "nothing stuck", f"{task['id']} is still {task['status']}"


def _subscribers(entries):
    feed = [event["id"] for event in entries["event"]]
    for name in (subscriber["name"] for subscriber in entries["subscriber"]):
        heard = [each["id"] for each in entries["heard"] if each["name"] == name]
        if heard != feed:
            missed, repeated = len(set(feed) - set(heard)), len(heard) - len(set(heard))
            yield (
                "subscribers",
                f"{name} did not hear the feed in order: {missed} missed, {repeated} repeated",
            )
    [tasks] = entries["list"]
    for id in {id for id, _ in tasks["followed"].items() ^ tasks["read"].items()}:
        yield "live lists", f"{id} is at version {tasks['followed'].get(id)}, not {tasks['read'].get(id)}"


def _webhook(entries):
    due = {event["id"] for event in entries["event"] if event["type"] in HOOKED_TYPES}
    for id in due ^ {each["id"] for each in entries["hooked"]}:
        yield "webhooks", f"{id} {'never came' if id in due else 'came, and is not in the feed'}"
