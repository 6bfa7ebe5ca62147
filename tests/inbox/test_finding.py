"""Search and data conditions, in queries and live."""

# ruff: noqa: RUF001

from contextlib import AsyncExitStack
from decimal import Decimal

from inbox.desk import PAGE, caller, create, create_many, error, listed
from inbox.mirror import Mirror, mark
from taskinbox.engine import DataCondition, TaskFilter

# Each title, the searches that find it and no other, and those that find nothing.
TITLES = [
    ("Crème brûlée for José", ["creme", "BRULEE", "Jose\u0301 crè", "brû"], ["reme", "creme tart"]),
    ("Hauptstraße Müller", ["hauptstrasse", "HAUPTSTRAẞE", "hauptstraß", "muller"], ["strasse"]),
    ("İstanbul IŞIK ılık", ["istanbul", "İSTANBUL", "ışık", "isik", "ILIK"], ["stanbul"]),
    ("Łódź Ærø œuvre", ["lodz", "aero", "oeuvre"], []),
    ("Hóa đơn Việt", ["hoa don viet"], []),
    ("ΟΔΥΣΣΕΑΣ τιμολόγιο", ["οδυσσέας", "ΟΔΥΣ", "ΤΙΜΟΛΟΓΙΟ"], []),
    ("Счёт Москва", ["счет", "МОСК"], ["осква"]),
    ("東京都の請求書をレビュー", ["東京", "請求書", "書", "レビュー", "ﾚﾋﾞｭｰ", "の請求"], ["東都", "大阪"]),
    ("审批iPhone15发票", ["发票", "审批 iphone", "iphone15发"], ["票发"]),
    ("서울에서 계약", ["서울", "계약"], ["에서"]),
    ("ตรวจสอบใบแจ้งหนี้", ["ใบแจ้งหนี้", "ตรวจ", "หนี้"], ["ใบเสร็จ"]),
    ("فَاتُورَة أحمد كـــريم ٤٧١١", ["فاتورة", "احمد", "كريم", "کریم", "4711"], ["حمد"]),
    ("חֶשְׁבּוֹנִית", ["חשבונית", "חשב"], []),
    ("किताब भुगतान", ["किताब", "भुग"], ["कताब"]),
    ("🔥urgent ❤️ 👍🏽 🇩🇪", ["🔥", "urgent", "🔥 urg", "❤", "👍", "🇩🇪"], ["🎉", "🎉 urgent", "🇩🇰"]),
    (
        'O\'Brien "quoted" back\\slash',
        ["o'brien", "O’Brien", '"quoted"', "back\\slash", "'brien"],
        ["'", "\\"],
    ),
    ("cats & dogs | !mice:*", ["cats & dogs", "!mice", "dogs:* <-> (cats)"], ["cats | birds", "&", ":*"]),
    ("INV-2024/77 a_b ann@example.org", ["inv-2024", "2024/7", "example.org", "a_b"], ["%", "_", "024"]),
    ("Ｗｉｄｅ oﬃce soft\u00adware", ["wide", "office", "software"], []),
    ("The running of it", ["the", "of it", "run"], ["ran", "runs"]),
    ("z" * 250, ["z" * 250, "zzz"], ["z" * 30 + "y"]),
]
BIG = 2**64
VALUES = {
    "whole": 356,
    "spelt": Decimal("356.00"),
    "text": "356",
    "tenth": Decimal("0.1"),
    "nearly": Decimal("0.10000000000000000001"),
    "big": BIG,
    "bigger": BIG + 1,
    "minus": -1,
    "zero": 0,
    "one": 1,
    "yes": True,
    "no": False,
    "null": None,
    "empty": "",
    "capital": "Zebra",
    "accent": "éclair",
    "long": "a" * 300,
    "longer": "a" * 300 + "b",
    "list": [356],
    "object": {"x": 1, "y": 2},
}
CONDITIONS = [
    ({"eq": 356}, "whole spelt"),
    ({"eq": Decimal("3.56E+2")}, "whole spelt"),
    ({"eq": "356"}, "text"),
    ({"eq": Decimal("0.1")}, "tenth"),
    ({"eq": BIG + 1}, "bigger"),
    ({"eq": 1}, "one"),
    ({"eq": True}, "yes"),
    ({"eq": False}, "no"),
    ({"eq": Decimal("-0.0")}, "zero"),
    ({"eq": ""}, "empty"),
    ({"eq": "zebra"}, ""),
    ({"eq": "a" * 300}, "long"),
    ({"eq": [356]}, "list"),
    ({"eq": {"y": 2, "x": Decimal("1.0")}}, "object"),
    ({"eq": None}, "null missing"),
    ({"exists": False}, "null missing"),
    ({"exists": True}, " ".join(name for name in VALUES if name != "null")),
    ({"in": [1, "356", False]}, "one text no"),
    ({"in": []}, ""),
    ({"gte": 356}, "whole spelt big bigger"),
    ({"gte": BIG + 1}, "bigger"),
    ({"lte": Decimal("0.1")}, "tenth minus zero"),
    ({"gte": Decimal("0.10000000000000000001"), "lte": 1}, "nearly one"),
    ({"gte": "a"}, "accent long longer"),
    ({"lte": "a" * 255}, "text empty capital"),
    ({"gte": 1, "lte": "z"}, ""),
    ({"in": [1, 356], "gte": 2}, "whole spelt"),
]


async def check(engine, client, specs, cases):
    """Each filter finds the tasks of the given names, live while they are made and in a query afterwards."""
    async with AsyncExitStack() as stack:
        mirrors = [await Mirror.open(stack, engine, client, "inbox", filter=filter) for filter, _ in cases]
        tasks = await create_many(engine, specs.values())
        marker = await mark(engine, ["ann"])
        for mirror, (filter, names) in zip(mirrors, cases, strict=True):
            wanted = sorted(task.id for name, task in zip(specs, tasks, strict=True) if name in names)
            assert await listed(client, **filter) == wanted, filter
            assert await mirror.at(marker) == wanted, filter


async def test_search_in_many_languages(engine, ann):
    cases = [({"search": each}, [title]) for title, hits, _ in TITLES for each in hits]
    cases += [({"search": each}, []) for _, _, misses in TITLES for each in misses]
    await check(engine, ann, {title: {"title": title} for title, _, _ in TITLES}, cases)


async def test_search_reads_title_description_and_the_texts_of_data(engine, ann):
    sentence = "".join(map(chr, range(0x4E00, 0x4E00 + 255)))
    specs = {
        "spread": {"title": "Alpha", "description": "Beta", "data": {"lines": [{"note": "Gamma"}], "n": 12}},
        "other": {"title": "Alpha", "data": {"text": sentence}},
    }
    cases = {"gamma alpha beta": "spread", "alpha": "spread other", " ": "spread other", sentence: "other"}
    cases |= {"lines": "", "note": "", "12": "", "=": ""}
    await check(engine, ann, specs, [({"search": each}, names.split()) for each, names in cases.items()])


async def test_the_last_word_of_the_largest_data_is_found(boss, ann):
    ideographs = "".join(chr(0x4E00 + place * place % 20011 % 20000) for place in range(40_000))
    words = " ".join(f"w{place}" for place in range(19_000))
    id = await create(boss, data={"text": f"{ideographs} {words} finally"})
    assert await listed(ann, search=f"finally w18999 {ideographs[-5:]}") == [id]


async def test_data_conditions_compare_like_with_like_and_exactly(engine, ann):
    key = 'it\'s {a} "key"'
    specs = {name: {"data": {key: value}} for name, value in VALUES.items()}
    specs["missing"] = {"data": {"other": 356, "nested": {key: 356}}}
    cases = [({"data": [{"key": key, **condition}]}, names.split()) for condition, names in CONDITIONS]
    cases.append(({"data": [{"key": key, "exists": False}, {"key": "other", "eq": 356}]}, ["missing"]))
    await check(engine, ann, specs, cases)


async def test_bad_filters_are_refused_by_name(ann):
    for filter, code, cause in [
        ({"search": "a" * 256}, "LIMIT_EXCEEDED", "filter.search is longer than 255"),
        ({"search": "a\0"}, "INVALID_INPUT", "NUL"),
        ({"steps": ["a"] * 1001}, "LIMIT_EXCEEDED", "filter.steps has more than 1000"),
        ({"data": [{"key": "a"}]}, "INVALID_INPUT", "needs one of eq"),
        ({"data": [{"key": "a", "gte": True}]}, "INVALID_INPUT", "a number or a text"),
        ({"data": [{"key": "a", "lte": "a" * 256}]}, "LIMIT_EXCEEDED", "longer than 255"),
        ({"data": [{"key": "a", "eq": 1}] * 21}, "LIMIT_EXCEEDED", "more than 20"),
        ({"dueAt": {"lt": "0001-01-01T00:00:00Z"}}, "INVALID_INPUT", "years 1000 to 9999"),
    ]:
        for selection in ("nodes { id }", "totalCount"):
            found, message = await error(ann, PAGE % ("inbox", selection), filter=filter)
            assert (found, cause in message) == (code, True), message


async def test_filters_at_their_limits_are_answered(boss, ann):
    id = await create(boss, data={"n": 999})
    assert await listed(ann, data=[{"key": "n", "in": list(range(1000))}] * 20) == [id]
    assert await listed(ann, priority={"gte": -(2**31) + 1, "lte": 2**31 - 1}) == [id]
    assert await listed(ann, data=[{"key": "n", "gte": Decimal("1e-300"), "lte": 10**300}]) == [id]
    for name in ("status", "steps", "definitionKeys", "workflowIds", "tenants"):
        assert await listed(ann, **{name: []}) == await listed(ann, "tasks", **{name: []}) == []


async def test_python_finds_floats_and_missing_members(engine):
    tenth, blank, _ = await create_many(
        engine, [{"data": {"n": 0.1}}, {"title": "Blank"}, {"data": {"n": 1}}]
    )
    ann = caller(engine, "ann", roles=["clerks"])
    for filter, wanted in [
        (TaskFilter(data=[DataCondition(key="n", gte=0.1, lte=Decimal("0.1"))]), {tenth.id}),
        (TaskFilter(data=[DataCondition(key="n", any_of=[0.1, None])]), {tenth.id, blank.id}),
        (TaskFilter(search="bla"), {blank.id}),
    ]:
        assert {task.id for task in await ann.inbox(filter)} == wanted
