"""A worker for the queue `word-counts`. Run as many as you like: no two get the same task.

TASKINBOX_TOKEN=... python worker.py http://127.0.0.1:8000/graphql
"""

import os
import sys
import time
from uuid import uuid4

import httpx

TAKE = """
mutation($key: String!) {
  result: taskClaimNext(
    input: {filter: {assignedTo: {queue: "word-counts"}}, lease: "PT1M", idempotencyKey: $key}
  ) { task { id data } userErrors { message } }
}"""
FINISH = """
mutation($id: ID!, $payload: JSON, $key: String!) {
  result: taskComplete(input: {id: $id, payload: $payload, idempotencyKey: $key}) { userErrors { message } }
}"""


def work(data):
    return {"words": len(data["text"].split())}


def send(client, url, mutation, **variables):
    """Tries until the server answers. Every try has the same key, so the command acts once."""
    request = {"query": mutation, "variables": {**variables, "key": uuid4().hex}}
    while True:
        try:
            response = client.post(url, json=request)
        except httpx.TransportError:
            response = None
        if response is not None and not response.is_server_error:
            answer = response.json()
            errors = answer.get("errors", [])
            if not errors:
                for refusal in answer["data"]["result"]["userErrors"]:
                    print(refusal["message"], file=sys.stderr)
                return answer["data"]["result"]
            if any(each["extensions"]["code"] != "UNAVAILABLE" for each in errors):
                sys.exit(errors[0]["message"])
        time.sleep(1)


def main(url):
    headers = {"authorization": f"Bearer {os.environ['TASKINBOX_TOKEN']}"}
    with httpx.Client(headers=headers, timeout=30) as client:
        while True:
            if task := send(client, url, TAKE)["task"]:
                send(client, url, FINISH, id=task["id"], payload=work(task["data"]))
            else:
                time.sleep(1)


if __name__ == "__main__":
    main(sys.argv[1])
