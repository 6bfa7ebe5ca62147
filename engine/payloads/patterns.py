"""Regular expressions as JSON Schema has them (ECMA-262), with bounded work."""

from dataclasses import dataclass
from functools import lru_cache

import jsonschema_rs

PATTERN_OPTIONS = jsonschema_rs.FancyRegexOptions(backtrack_limit=20_000, size_limit=1 << 20)
_SMALL_AND_LINEAR = jsonschema_rs.RegexOptions(size_limit=1 << 12)
PATTERN_FAULT = (
    "The pattern is not a valid regular expression, or is too large once its repeats are expanded."
)


@dataclass(frozen=True, slots=True, eq=False)
class Pattern:
    validator: jsonschema_rs.Draft202012Validator
    cheap: bool
    """It never backtracks, and takes little time for each character."""

    def gives_up(self, text: str) -> bool:
        if self.validator.is_valid(text):
            return False
        return any("error" in error.kind.as_dict() for error in self.validator.iter_errors(text))


@lru_cache(maxsize=512)
def compile_pattern(source: str) -> Pattern | None:
    for options in (_SMALL_AND_LINEAR, PATTERN_OPTIONS):
        try:
            validator = jsonschema_rs.Draft202012Validator({"pattern": source}, pattern_options=options)
        except ValueError:
            continue
        return Pattern(validator, cheap=options is _SMALL_AND_LINEAR)
    return None
