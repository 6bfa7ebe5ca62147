"""Each way to send a request's JSON text. All give the first result."""

import json

from support.clients import read
from support.nodes import bearer

ENDED = {"data": {}}
"""For a stream that ends without a result."""


async def post(client, text):
    return await client.send(text)


async def get(client, text):
    query = json.loads(text, parse_int=str)["query"]
    parameters = {"query": query, "variables": text.partition(', "variables": ')[2][:-1]}
    return read((await client.http.get(client.url, params=parameters, headers=bearer(client.token))).text)


async def event_stream(client, text):
    headers = {**bearer(client.token), "content-type": "application/json", "accept": "text/event-stream"}
    async with client.http.stream("POST", client.url, content=text, headers=headers) as response:
        if response.status_code != 200:
            return read(await response.aread())
        received = ""
        async for chunk in response.aiter_text():
            received += chunk
            data, ended, _ = received.partition("data:")[2].partition("\n")
            if ended:
                return read(data) if data else ENDED
    return ENDED


async def socket(client, text):
    async with client.socket() as stream:
        await stream.socket.send(f'{{"type": "subscribe", "id": "1", "payload": {text}}}')
        message = await stream.message()
    return {"errors": message["payload"]} if message["type"] == "error" else message.get("payload", ENDED)


TRANSPORTS = {
    "query": [post, get, event_stream, socket],
    "mutation": [post, event_stream, socket],
    "subscription": [event_stream, socket],
}
