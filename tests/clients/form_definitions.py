"""What the server offers besides the examples. Each model starts a workflow that ends at once."""

from datetime import date, datetime
from decimal import Decimal
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field
from taskinbox.engine import Definition, Limits
from taskinbox.engine.definitions import read_definition


class Carrier(StrEnum):
    POST = "post"
    COURIER = "courier"


class Level(IntEnum):
    LOW = 1
    HIGH = 2


class Address(BaseModel):
    street: str
    floor: int | None = None


class Parcel(BaseModel):
    """Has defaults of its own, which must not bring an optional one into being."""

    label: str
    fragile: bool
    copies: int = 1
    carrier: Carrier | None = None
    fee: Decimal | None = None
    sender: Address | None = None


class Line(BaseModel):
    sku: str = Field(pattern="^[A-Z]+$")
    price: Decimal = Field(gt=0, decimal_places=2)
    serials: list[int] = []


class Order(BaseModel):
    customer_name: str = Field(alias="customerName", min_length=2, max_length=40)
    quantity: int = Field(ge=1, le=9)
    weight: float
    gift: bool
    total: Decimal = Field(gt=0, max_digits=30)
    carrier: Carrier
    level: Level
    day: date
    moment: datetime
    address: Address
    lines: list[Line] = Field(min_length=1)
    grid: list[list[int]]
    carriers: set[Carrier]
    flags: list[bool]
    billing: Address | None


class Optionals(BaseModel):
    note: str | None = None
    count: int | None = Field(None, ge=1)
    fee: Decimal | None = None
    day: date | None = None
    moment: datetime | None = None
    carrier: Carrier | None = None
    side: Literal["left", "right"] | None = None
    urgent: bool | None = None
    address: Address | None = None
    parcel: Parcel | None = None
    words: list[str] | None = Field(None, min_length=1)
    lines: list[Line] | None = None


class Defaults(BaseModel):
    kind: Literal["order"] = "order"
    note: str | None = "None yet"
    count: int = 0
    fee: Decimal = Decimal("1.50")
    day: date = date(2030, 1, 31)
    carrier: Carrier = Carrier.COURIER
    urgent: bool = False
    parcel: Parcel = Parcel(label="Books", fragile=False)
    lines: list[Line] = [Line(sku="A", price=Decimal("2.25"))]


class Untyped(BaseModel):
    anything: Any = None
    things: list[Any] = []
    labels: dict[str, str] = {}
    either: str | dict[str, int] = "text"


def form_of(model):
    definition = Definition(model.__name__.lower(), version=1, title=model.__name__, state=model)
    definition.start(payload=model, next="done")
    definition.end("done")
    return definition


definitions = [
    read_definition((Path(__file__).parent / "catalog.yaml").read_bytes(), Limits()),
    *map(form_of, (Order, Optionals, Defaults, Untyped)),
]
