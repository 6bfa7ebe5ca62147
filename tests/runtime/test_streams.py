import asyncio

import pytest
from runtime.library import BOOKS
from runtime.served import read, request, serving, subscribe
from support.waiting import until
from websockets.exceptions import ConnectionClosed, InvalidStatus

CHANGES = "subscription { changes { cursor book { id } } }"
INIT = '{"type":"connection_init","payload":{"authorization":"%s"}}'
SUBSCRIBE = f'{{"type":"subscribe","id":"1","payload":{request(CHANGES)}}}'


async def close_code(client):
    try:
        while True:
            await client.recv()
    except ConnectionClosed as closed:
        return closed.rcvd.code


async def test_the_protocols_close_codes(site):
    ann = INIT % "ann"
    for messages, code in [
        ([INIT % "eve"], 4403),
        (['{"type":"connection_init"}'], 4403),
        ([INIT % "ann 0.2", SUBSCRIBE], 4403),
        ([INIT % "away"], 1013),
        ([INIT % "broken"], 4500),
        ([SUBSCRIBE], 4401),
        ([ann, ann], 4429),
        ([ann, SUBSCRIBE, SUBSCRIBE], 4409),
        (["{"], 4400),
        ([b"{}"], 4400),
        (['{"type":"start"}'], 4400),
        (['{"type":"connection_init","payload":[]}'], 4400),
        ([INIT % ("x" * 2**20)], 1009),
    ]:
        async with site.connect() as client:
            for message in messages:
                await client.send(message)
            assert await close_code(client) == code, str(messages)[:80]
    async with site.connect(subprotocols=["graphql-ws"]) as client:
        assert await close_code(client) == 4406
    await until(lambda: not site.endpoint.sockets and not site.world.feeds)


async def test_a_socket_that_never_initialises_is_closed():
    async with serving(init_seconds=0.01) as site, site.connect() as client:
        assert await close_code(client) == 4408


async def test_origins_of_sockets():
    async with serving(allowed_origins=["https://app.example"]) as site:
        for origin in (None, "https://app.example", f"http://127.0.0.1:{site.port}"):
            async with site.socket(origin=origin) as client:
                await client.send('{"type":"ping"}')
                assert read(await client.recv()) == {"type": "pong"}
        for origin in ("https://other.example", "http://127.0.0.1:1", "null"):
            with pytest.raises(InvalidStatus, match="403"):
                await site.connect(origin=origin)


async def test_changes_reach_sockets_and_event_streams(site):
    async with site.socket() as client, site.events(CHANGES, "bob") as response:
        await subscribe(client, CHANGES, name='odd "id"')
        await until(lambda: len(site.world.feeds) == 2)
        assert (site.endpoint.sockets, site.endpoint.subscriptions) == (1, 2)
        site.world.publish(BOOKS[0])
        site.world.publish(None)
        change = {"changes": {"cursor": "ann", "book": {"id": "b0"}}}
        assert read(await client.recv()) == {"id": 'odd "id"', "type": "next", "payload": {"data": change}}
        assert read(await client.recv()) == {"id": 'odd "id"', "type": "complete"}
        assert (await response.aread()).endswith(b'"bob","book":{"id":"b0"}}}}\n\nevent: complete\ndata:\n\n')


async def test_complete_closes_the_generator(site):
    async with site.socket() as client:
        await subscribe(client, CHANGES)
        await until(lambda: site.world.feeds)
        await client.send('{"type":"complete","id":"1"}')
        await until(lambda: not site.world.feeds and not site.endpoint.subscriptions)


async def test_an_event_stream_beats_and_ends_with_its_token():
    async with serving(heartbeat_seconds=0.01) as site, site.events(CHANGES, "ann 0.5") as response:
        *beats, last, _ = (await response.aread()).split(b"\n\n")
        assert (set(beats), last) == ({b":"}, b": 4403 The token has expired.")
        assert len(beats) > 1
        await until(lambda: not site.world.feeds)


async def test_drain_ends_every_stream(site):
    async with site.socket() as client, site.events(CHANGES) as response:
        await subscribe(client, CHANGES)
        await until(lambda: len(site.world.feeds) == 2)
        await site.endpoint.drain()
        assert (site.world.feeds, site.endpoint.sockets, site.endpoint.subscriptions) == ([], 0, 0)
        assert await close_code(client) == 1012
        assert b"complete" not in await response.aread()
    async with site.connect() as late:
        assert await close_code(late) == 1012


async def open_raw_events(site, query):
    body = request(query)
    _, writer = await asyncio.open_connection("127.0.0.1", site.port)
    head = (
        "POST / HTTP/1.1\r\nauthorization: ann\r\naccept: text/event-stream\r\ncontent-type: application/json"
    )
    writer.write(f"{head}\r\nhost: a\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode())
    return writer


async def open_raw_socket(site, query):
    client = await site.connect(ping_interval=None)
    await client.send(INIT % "ann")
    await subscribe(client, query)
    return client


async def test_abrupt_disconnects_leave_nothing_behind(site, caplog):
    baseline = len(asyncio.all_tasks())
    for _ in range(10):
        openers = [open_raw_events, open_raw_socket] * 50
        clients = await asyncio.gather(*(opener(site, CHANGES) for opener in openers))
        await until(lambda: len(site.world.feeds) == 100)
        for client in clients:
            client.transport.abort()
        site.world.publish(BOOKS[0])
        await until(lambda: not site.world.feeds)
    await until(lambda: len(asyncio.all_tasks()) <= baseline)
    assert (site.endpoint.sockets, site.endpoint.subscriptions) == (0, 0)
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []


@pytest.mark.parametrize("opener", [open_raw_events, open_raw_socket])
async def test_a_stalled_client_holds_up_only_its_own_generator(site, opener):
    stalled = await opener(site, "subscription { flood }")
    stalled.transport.pause_reading()
    await until(lambda: site.world.calls["flood"])
    for _ in range(10):
        assert await site.ask("socket", "{ me }") == {"data": {"me": "ann"}}
    assert site.world.calls["flood"] < 500
    await site.endpoint.drain()
    assert site.endpoint.subscriptions == 0
    stalled.transport.abort()


async def test_leaving_during_deliveries_is_no_fault(site, caplog):
    async def publish():
        while True:
            site.world.publish(BOOKS[0])
            await asyncio.sleep(0)

    publisher = asyncio.create_task(publish())
    for _ in range(10):
        async with site.socket(max_queue=None) as client:
            await subscribe(client, CHANGES)
            await client.recv()
    publisher.cancel()
    await until(lambda: not site.endpoint.sockets)
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []
