"""JSON that is never rounded: a number is a float where a double holds it exactly, and a Decimal otherwise."""

from decimal import Decimal
from typing import TypeAlias

import msgspec

Json: TypeAlias = "bool | int | float | Decimal | str | list[Json] | dict[str, Json] | None"
JsonObject: TypeAlias = dict[str, Json]


def number(text: str) -> float | Decimal:
    double = float(text)
    if repr(double) == text:
        return double
    exact = Decimal(text)
    return double if Decimal(repr(double)) == exact else exact


_decoder = msgspec.json.Decoder(float_hook=number)
_encoder = msgspec.json.Encoder(decimal_format="number")


def loads(text: str | bytes) -> Json:
    return _decoder.decode(text)


def dumps(value: object) -> str:
    return _encoder.encode(value).decode()
