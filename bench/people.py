"""Who acts in the benchmarks, and their tokens."""

import random
import secrets
import time

import jwt
from taskinbox.engine import Identity, Permission

SECRET = secrets.token_hex(32)
TENANT = "default"
ROLES = [f"team-{number:03}" for number in range(200)]
CROWDED_ROLE = "everyone"
TENANTS = [f"customer-{number:04}" for number in range(1000)]


def members(count, roles, tenant=TENANT):
    """Users in this many roles each. Past the roles that hold tasks, they get some that hold none."""
    known = [*ROLES, *(f"idle-{number}" for number in range(roles - len(ROLES)))]
    return [
        Identity(f"user-{number}", tenant, random.Random(number).sample(known, roles))
        for number in range(count)
    ]


def worker(role, tenant=TENANT, number=0):
    return Identity(f"worker-{number}-of-{role}", tenant, [role])


def manager(tenant=TENANT, user="manager", roles=()):
    permissions = [each for each in Permission if each != Permission.ALL_TENANTS]
    return Identity(user, tenant, roles, permissions=permissions)


def starter(number, tenant=TENANT):
    return Identity(f"requester-{number}", tenant, permissions=[Permission.START])


def token(identity):
    claims = {
        "sub": identity.user,
        "aud": "taskinbox",
        "exp": int(time.time()) + 6 * 3600,
        "tenant": identity.tenant,
        "roles": identity.roles,
        "queues": identity.queues,
        "scope": " ".join(identity.permissions),
    }
    return jwt.encode(claims, SECRET, "HS256")
