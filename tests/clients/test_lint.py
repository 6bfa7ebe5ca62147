import json

from support.npm import run

ASK_ESLINT = """
import { ESLint } from "eslint";
const [code, filePath] = process.argv.slice(1);
const [{ messages }] = await new ESLint().lintText(code, { filePath });
console.log(JSON.stringify(messages.map((message) => [message.line, message.ruleId])));
"""
UNSAFE = {
    "document.body.innerHTML = location.hash;": "no-restricted-syntax",
    "document.body['outerHTML'] = location.hash;": "no-restricted-syntax",
    "Object.assign(document.body, { innerHTML: location.hash });": "no-restricted-syntax",
    "document.body.insertAdjacentHTML('beforeend', location.hash);": "no-restricted-syntax",
    "document.write(location.hash);": "no-restricted-properties",
    "eval(location.hash);": "no-eval",
}


def test_all_javascript_and_typescript_is_clean():
    assert run("eslint", "--max-warnings", "0") == ""


def test_the_web_inbox_cannot_turn_text_into_markup_or_code():
    found = run("node", "--input-type=module", "--eval", ASK_ESLINT, "\n".join(UNSAFE), "server/web/new.js")
    assert json.loads(found) == [[line, rule] for line, rule in enumerate(UNSAFE.values(), 1)]
