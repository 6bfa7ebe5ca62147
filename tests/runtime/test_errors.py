import pytest
from runtime.library import SECRET


async def test_bad_queries_are_invalid_input(site, transport):
    filtered = "query($f: Filter) { described(filter: $f) }"
    for query, variables, words in [
        ("{ me", None, "Syntax Error"),
        ("", None, "Syntax Error"),
        ("{ mee }", None, "Did you mean 'me'"),
        ("query A { me } query B { me }", None, "operationName"),
        ("{ ...A } fragment A on Query { ...A }", None, "within itself"),
        ("subscription { }", None, ""),
        ("query($n: Int!) { book(number: $n) { id } }", {}, "'$n'"),
        ("query($n: Int!) { book(number: $n) { id } }", {"n": SECRET}, "'$n'"),
        ("query($n: Int) { book(number: $n) { id } }", {"n": None}, "'number'"),
        ("query($b: Boolean = true) { me @skip(if: $b) }", {"b": None}, "'if'"),
        (filtered, {"f": SECRET}, "'Filter'"),
        (filtered, {"f": {"in": [], "since": None, "nested": [{"text": SECRET}]}}, ".text"),
        (filtered, {"f": {"text": SECRET, "limt": 1}}, "Did you mean 'limit'"),
        (
            filtered,
            {"f": {"text": "", "nested": [{"text": "", "in": ["PROSE", SECRET]}]}},
            ".nested[0].in[1]",
        ),
        (f'{{ described(filter: {{nested: {{text: "{SECRET}"}}}}) }}', None, "required field 'text'"),
        (f'{{ described(filter: {{text: "{SECRET}", limt: 1}}) }}', None, "Did you mean 'limit'"),
    ]:
        [error] = (await site.ask(transport, query, variables))["errors"]
        assert error["extensions"] == {"code": "INVALID_INPUT"}, query
        assert words in error["message"]
        assert SECRET not in error["message"]


@pytest.mark.parametrize("also", ["", "__schema { description }"])
async def test_refusals_keep_their_code_and_message(site, transport, also):
    query = f'{{ a: fail(kind: "missing") b: fail(kind: "limit") c: fail(kind: "away") me {also} }}'
    result = await site.ask(transport, query)
    assert result["data"]["me"] == "ann"
    assert [(error["path"], error["extensions"]["code"], error["message"]) for error in result["errors"]] == [
        (["a"], "NOT_FOUND", "No such book."),
        (["b"], "LIMIT_EXCEEDED", "Too many books."),
        (["c"], "UNAVAILABLE", "The service is unavailable for now. Try again shortly."),
    ]


def assert_masked(result, caplog, kind):
    [error] = result["errors"]
    assert (error["message"], error["extensions"]["code"]) == ("Internal server error.", "INTERNAL")
    [record] = [each for each in caplog.records if each.name == "taskinbox.graphql"]
    assert error["extensions"]["logId"] in record.getMessage()
    assert kind in record.getMessage()
    assert 'File "' in record.getMessage()
    assert record.request_id
    assert SECRET not in caplog.text + str(result) + str(vars(record))


@pytest.mark.parametrize("also", ["", "__schema { description }"])
async def test_faults_are_masked_and_logged_without_their_text(site, transport, also, caplog):
    result = await site.ask(
        transport, f"query($k: String!) {{ {SECRET[:2]}: fail(kind: $k) {also} }}", {"k": SECRET}
    )
    assert_masked(result, caplog, "ValueError")


@pytest.mark.parametrize("also", ["", "__schema { description }"])
async def test_a_result_that_does_not_fit_its_type_is_a_fault(site, also, caplog):
    assert_masked(await site.ask("http", f"{{ book(number: 2) {{ pages }} {also} }}"), caplog, "GraphQLError")


@pytest.mark.parametrize("transport", ["socket", "sse"])
async def test_a_failing_subscription_ends_with_its_error(site, transport, caplog):
    query = "subscription($k: String!) { fail(kind: $k) }"
    first, last = await site.results(transport, query, {"k": "cursor"})
    assert (first, last["errors"][0]["extensions"]) == ({"data": {"fail": 1}}, {"code": "CURSOR_EXPIRED"})
    assert_masked((await site.results(transport, query, {"k": SECRET}))[1], caplog, "ValueError")
    assert site.observed == [("subscription", "CURSOR_EXPIRED"), ("subscription", "INTERNAL")]


async def test_a_fault_in_authentication_is_masked(site, caplog):
    response = await site.post("{ me }", authorization="broken")
    assert response.status_code == 500
    assert_masked(response.json(), caplog, "RuntimeError")
