"""Inbox pages a second."""

from contextlib import AsyncExitStack
from itertools import cycle

from .. import people
from ..clients.http import connections, post, result_of
from ..data.databases import connected
from ..measuring import for_seconds, in_turn, rate_of, require
from ..peers.postgraphile import postgraphile
from ..peers.strawberry import strawberry

CLIENTS, USERS, SIZE, DEEP = 16, 200, 50, 100
FIELDS = "id version title status priority step definitionKey workflowId claimedBy createdAt dueAt"

_NODES = f"{{ nodes {{ {FIELDS} }} }}"
_OURS = f"query($after: String) {{ inbox(first: {SIZE}, after: $after) {_NODES} }}"
_ONWARD = "query($n: Int, $after: String) { inbox(first: $n, after: $after) { pageInfo { endCursor } } }"
_POSTGRAPHILE = f"""query($tenant: String, $user: String, $lanes: [String]) {{
    inbox(inTenant: $tenant, forUser: $user, lanes: $lanes) {_NODES.replace(" id ", " id: rowId ")} }}"""
_STRAWBERRY = f"""query($tenant: String!, $role: String!) {{
    inbox(tenant: $tenant, role: $role, first: {SIZE}) {_NODES} }}"""


class Inboxes:
    """What each inbox must hold, worked out from the tasks alone."""

    def __init__(self, open_tasks):
        self._tasks = open_tasks

    @classmethod
    async def of(cls, url):
        async with connected(url) as connection:
            return cls(
                await connection.fetch(
                    "SELECT assigned, claimed_by, id, title, priority FROM taskinbox.tasks"
                    " WHERE tenant = $1 AND status = 'OPEN' ORDER BY priority DESC, id",
                    people.TENANT,
                )
            )

    def rows(self, user, count, *, by_name=True):
        principals, found = set(_lanes(user)[0 if by_name else 1 :]), []
        for task in self._tasks:
            if not principals.isdisjoint(task[0]) and task[1] in (None, by_name and user.user):
                found.append(task[2:])
                if len(found) == count:
                    break
        return found


def _lanes(user):
    return [f"u:{user.user}", *(f"r:{role}" for role in user.roles)]


def _contender(server, expectations):
    """An answer is checked in full unless it is, byte for byte, one that already was."""
    checked, jobs = {}, cycle(expectations)

    async def read(connection, job):
        request, expected = job
        body = await connection.send(request)
        if checked.get(request) != body:
            nodes = result_of(body)["nodes"]
            rows = [(node["id"], node["title"], node["priority"]) for node in nodes]
            require(rows == expected and list(nodes[0]) == FIELDS.split(), "The page is wrong", body)
            checked[request] = body

    async def run():
        async with connections(server.port, CLIENTS) as clients:
            # A turn begins with the processor's caches full of the last contender.
            await rate_of(clients, for_seconds(0.5, jobs), read)
            return await rate_of(clients, for_seconds(1, jobs), read)

    return run


def _in_short_turns(rig, contenders):
    return in_turn(rig.sized(21, 3), contenders, warm_up=rig.sized(4, 2))


def _first_pages(inboxes, users):
    return [(post(_OURS, user), inboxes.rows(user, SIZE)) for user in users]


async def first_pages_of(server, url, users):
    """A contender, for as long as no task changes."""
    return _contender(server, _first_pages(await Inboxes.of(url), users))


async def _deep_pages(server, inboxes, users):
    """Page 100, or the last full page of an inbox that has fewer."""
    expectations = []
    async with connections(server.port) as [connection]:
        for user in users:
            rows, after = inboxes.rows(user, SIZE * DEEP), None
            skipped = (len(rows) // SIZE - 1) * SIZE
            for done in range(0, skipped, 200):
                page = await connection.ask(post(_ONWARD, user, n=min(200, skipped - done), after=after))
                after = page["pageInfo"]["endCursor"]
            expectations.append((post(_OURS, user, after=after), rows[skipped : skipped + SIZE]))
    return expectations


async def _against(rig, name, users, peer, peer_page):
    url = await rig.large()
    inboxes = await Inboxes.of(url)
    async with AsyncExitStack() as stack:
        server = await stack.enter_async_context(rig.server(url))
        contenders = {"ours": _contender(server, _first_pages(inboxes, users))}
        if not rig.alone:
            pages = [peer_page(inboxes, user) for user in users]
            contenders["theirs"] = _contender(await stack.enter_async_context(peer(url)), pages)
        del inboxes
        rates = await _in_short_turns(rig, contenders)
    rig.report.ratio(name, rates["ours"], rates.get("theirs"))


async def page_vs_postgraphile(rig):
    def page(inboxes, user):
        request = post(_POSTGRAPHILE, tenant=user.tenant, user=user.user, lanes=_lanes(user))
        return request, inboxes.rows(user, SIZE)

    users = people.members(USERS, 20)
    await _against(
        rig, "page_vs_postgraphile", users, lambda url: postgraphile(url, len(_lanes(users[0]))), page
    )


async def page_vs_strawberry(rig):
    def page(inboxes, user):
        return post(_STRAWBERRY, tenant=user.tenant, role=user.roles[0]), inboxes.rows(
            user, SIZE, by_name=False
        )

    await _against(rig, "page_vs_strawberry", people.members(USERS, 1), strawberry, page)


async def page_1m_vs_10k(rig):
    users, contenders = people.members(rig.sized(50, 16), 20), {}
    async with AsyncExitStack() as stack:
        for size, url in (("small", await rig.small()), ("large", await rig.large())):
            server, inboxes = await stack.enter_async_context(rig.server(url)), await Inboxes.of(url)
            contenders["first", size] = _contender(server, _first_pages(inboxes, users))
            contenders["deep", size] = _contender(server, await _deep_pages(server, inboxes, users))
        del inboxes
        rates = await _in_short_turns(rig, contenders)
    for (depth, size), measured in rates.items():
        rig.report.figure(f"The {depth} page in the {size} database", measured.median, "pages/s")
    pairs = [(rates[depth, "large"], rates[depth, "small"]) for depth in ("first", "deep")]
    rig.report.ratio("page_1m_vs_10k", *min(pairs, key=lambda pair: pair[0].over(pair[1])))
