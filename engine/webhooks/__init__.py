"""Events sent to the operator's endpoints, signed by the Standard Webhooks scheme."""

from .delivery import Webhooks
from .endpoints import Webhook
from .ledger import EndpointStatus, Failure, Ledger

__all__ = ["EndpointStatus", "Failure", "Ledger", "Webhook", "Webhooks"]
