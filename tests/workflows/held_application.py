"""Served by test_processes.py with `--app`. Its applicator stops for as long as the file `hold` exists."""

import time
from pathlib import Path

from pydantic import BaseModel, Field
from taskinbox.engine import Definition


class Payment(BaseModel):
    amount: int = Field(gt=0, title="Amount to pay")


class Account(BaseModel):
    paid: list[int] = []


def pay(state: Account, payment: Payment) -> None:
    Path("entered").touch()
    while Path("hold").exists():
        time.sleep(0.01)
    state.paid.append(payment.amount)


payout = Definition("payout", version=1, state=Account)
payout.start(next="pay")
payout.task("pay", roles=["staff"]).decision("pay", payload=Payment, apply=pay, next="paid")
payout.end("paid", result=lambda state: state.paid)
