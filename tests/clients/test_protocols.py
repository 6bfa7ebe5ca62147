"""Relay's compiler, the graphql-http audit and the graphql-sse client, with the examples in the manual."""

import json
import os
import re
import subprocess
from pathlib import Path

from support.manual import blocks
from support.nodes import CHECKOUT
from support.npm import node_modules, run

PAGE = "docs/clients.md"
SSE_THROUGH_EXPIRY = """
import { createClient } from "graphql-sse";
const tokens = process.argv.slice(1);
const headers = () => ({ authorization: `Bearer ${tokens.shift()}` });
const client = createClient({ url: process.env.ENDPOINT, headers, retry: async () => {} });
for await (const { data } of client.iterate({ query: "subscription { inboxCountChanged }" })) {
  console.log(JSON.stringify(data.inboxCountChanged));
  if (tokens.length === 0) break;
}
"""


def test_the_graphql_http_audit_passes_every_must_and_should(node, token):
    script = Path(__file__).parent / "audit_http.js"
    results = json.loads(run("node", script, ENDPOINT=node.graphql_url, TOKEN=token()))
    demanded = [each for each in results if not each["name"].startswith("MAY")]
    assert {each["name"].split()[0] for each in demanded} == {"MUST", "SHOULD"}
    assert [each for each in demanded if each["status"] != "ok"] == []


def test_relay_compiles_queries_that_page_and_refetch(node, token, bob, tmp_path):
    for fragment in blocks(PAGE, "graphql"):
        module = re.match(r"fragment (\w+)_", fragment)[1]
        (tmp_path / f"{module}.js").write_text(f"graphql`{fragment}`;")
    (tmp_path / "schema.graphql").write_text((CHECKOUT / "schema.graphql").read_text())
    config = {"src": ".", "schema": "schema.graphql", "language": "javascript"}
    (tmp_path / "relay.config.json").write_text(json.dumps(config))
    run("relay-compiler", "--noWatchman", cwd=tmp_path)

    def ask(name, **variables):
        artifact = (tmp_path / f"__generated__/{name}.graphql.js").read_text()
        query = json.loads(re.search(r'"text": (".*")', artifact)[1])
        return node.ask(query, token("ann", roles=["finance"]), **variables)

    bob.create("First")
    bob.create("Second")
    first = ask("InboxPageQuery", first=1)["inbox"]
    [edge] = ask("InboxPageQuery", first=1, after=first["pageInfo"]["endCursor"])["inbox"]["edges"]
    assert edge["node"]["title"] == "Second"
    assert ask("RowQuery", id=edge["node"]["id"])["node"] == edge["node"]


def test_the_graphql_sse_client_subscribes(node, token, bob):
    [example] = blocks(PAGE, "js")
    bob.create("Only")
    with subprocess.Popen(
        ["node", "--input-type=module", "--eval", f"setTimeout(process.exit, 30_000, 1).unref();{example}"],
        cwd=node_modules().parent,
        env={
            **os.environ,
            "ENDPOINT": node.graphql_url,
            "TOKEN": token("ann", roles=["finance"]),
            "FORCE_COLOR": "0",
        },
        stdout=subprocess.PIPE,
        text=True,
    ) as client:
        assert client.stdout.readline() == "1\n"
        bob.act("taskClaim", "Only")
        assert client.stdout.read() == "0\n"
    assert client.returncode == 0


def test_the_graphql_sse_client_connects_again_when_its_token_expires(node, token, bob):
    bob.create("Only")
    tokens = token("ann", seconds=5), token("ann", roles=["finance"])
    counts = run(
        "node", "--input-type=module", "--eval", SSE_THROUGH_EXPIRY, *tokens, ENDPOINT=node.graphql_url
    )
    assert counts.split() == ["0", "1"]
