"""The sizes past which the engine refuses input."""

from dataclasses import dataclass

KIB = 1024


@dataclass(frozen=True, slots=True)
class Limits:
    payload_bytes: int = 256 * KIB
    payload_depth: int = 64
    state_bytes: int = 1024 * KIB
    definition_bytes: int = 256 * KIB
    name_length: int = 255
    text_length: int = 10_000
    assignment_principals: int = 100
    identity_groups: int = 1000
    filter_values: int = 1000
    page_size: int = 200
    bulk_size: int = 200
    repeated_tasks: int = 200
    saved_views: int = 100
