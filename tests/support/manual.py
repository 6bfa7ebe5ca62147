"""The examples in the manual, for tests to run."""

import re

from support.nodes import CHECKOUT


def blocks(page, language):
    """The code blocks of one language in a page such as "docs/forms.md". There must be some."""
    text = (CHECKOUT / page).read_text()
    found = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} examples"
    return found
