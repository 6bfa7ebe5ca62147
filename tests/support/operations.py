"""What every GraphQL client of the tests writes and reads alike."""

from uuid import uuid4

USER_ERRORS = "userErrors { code message violations { path type message args } }"


def key():
    return uuid4().hex


def mutation_text(name, selection):
    """It takes the variable `input`, and selects the userErrors too."""
    kind = name[0].upper() + name[1:]
    return f"mutation($input: {kind}Input!) {{ {name}(input: $input) {{ {selection} {USER_ERRORS} }} }}"


def error_code(answer):
    """That of the first top-level error, or None."""
    return answer["errors"][0]["extensions"]["code"] if "errors" in answer else None
