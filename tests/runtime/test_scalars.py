from decimal import Decimal

import pytest

LONG = "0.1234567890123456789012345678901234567890"
TYPES = {"json": "JSON", "time": "DateTime!", "span": "Duration!", "text": "String!"}


async def both_ways(site, transport, field, written, inline=None):
    return [
        await site.ask(transport, f"{{ value: {field}(value: {inline or written}) }}"),
        await site.ask(
            transport, f"query($v: {TYPES[field]}) {{ value: {field}(value: $v) }}", f'{{"v":{written}}}'
        ),
    ]


async def test_values_come_back_exactly(site, transport):
    for field, written, expected in [
        (
            "json",
            f"[{2**80}, {LONG}, 1e400, 19.99, null, true]",
            [2**80, *map(Decimal, [LONG, "1e400", "19.99"]), None, True],
        ),
        ("json", r'"\u0000 \ud83d\ude00 é\n"', "\0 😀 é\n"),
        ("text", r'"\u0000\u2028"', "\0\u2028"),
        ("time", '"2030-01-01T00:30:00.000001+01:00"', "2029-12-31T23:30:00.000001Z"),
        ("time", '"2030-01-01t00:30:00.500000000z"', "2030-01-01T00:30:00.500000Z"),
        ("span", '"PT90M"', "PT1H30M"),
    ]:
        assert await both_ways(site, transport, field, written) == [{"data": {"value": expected}}] * 2


async def test_what_cannot_be_kept_is_refused_without_being_repeated(site, transport):
    for field, written in [
        ("json", "NaN"),
        ("json", "[-Infinity]"),
        ("json", "7777" * 2000),
        ("json", "1e" + "7777" * 8),
        ("json", r'"\ud800"'),
        ("text", r'"\udc00 7777"'),
        ("text", "7777"),
        ("time", '"7777-01-01T00:00:00"'),
        ("time", '"7777-01-01"'),
        ("time", '"7777-02-30T00:00:00Z"'),
        ("time", '"7777-01-01T00:00:00.0000001Z"'),
        ("time", '"9999-12-31T23:59:59-05:00"'),
        ("time", "7777"),
        ("span", '"P7777Y"'),
        ("span", '"7777 minutes"'),
        ("span", "7777"),
    ]:
        for result in await both_ways(site, transport, field, written):
            [error] = result["errors"]
            assert (error["extensions"]["code"], "data" in result) == ("INVALID_INPUT", False), written
            assert "7777" not in error["message"]


async def test_variables_inside_an_inline_json_value(site):
    query = "query($n: JSON, $t: DateTime, $absent: Int) { json(value: {n: [$n], t: $t, absent: $absent}) }"
    result = await site.ask("http", query, f'{{"n": {LONG}, "t": "2030-01-01T00:00:00Z"}}')
    assert result == {"data": {"json": {"n": [Decimal(LONG)], "t": "2030-01-01T00:00:00Z"}}}


async def test_raw_json_goes_out_whole(site, transport):
    result = await site.ask(transport, "{ book(number: 1) { notes } }")
    assert str(result["data"]["book"]["notes"]["raw"]) == "1.50"


@pytest.mark.parametrize("depth", [500, 900, 990, 100_000])
async def test_deep_json_is_returned_or_refused_as_a_limit(site, depth):
    nested = "[" * depth + "]" * depth
    for response in (
        await site.post("query($v: JSON) { json(value: $v) }", f'{{"v":{nested}}}'),
        await site.post(f"{{ json(value: {nested}) }}"),
    ):
        assert response.text == f'{{"data":{{"json":{nested}}}}}' or "LIMIT_EXCEEDED" in response.text
