"""From a document to a plan, and from a stored plan back again."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import NoReturn

from ..exact_json import InexactData, Json, JsonObject, canonical, dumps, loads, normalize
from ..limits import Limits
from ..refusals import InvalidDefinition, Violation
from .compiler import Compiler
from .faults import Faults, Node, refusal
from .flow import check_flow
from .plan import Plan, Reason, Scope, StepFailure
from .rules import check_rules
from .shape import check_shape
from .values import Code
from .yaml_reader import read_yaml

ADHOC_KEY = "adhoc"
STORED_FORMAT = 1
_SUFFIXES = (".yaml", ".yml", ".json")
_DEFAULT_LIMITS = Limits()


def read_definition(source: str | bytes, limits: Limits = _DEFAULT_LIMITS) -> Plan:
    """The plan of a YAML or JSON document. Raises InvalidDefinition with all of its faults."""
    document, faults = read_yaml(source, limits)
    return register(document, faults, limits, {})


def read_folder(path: str | Path, limits: Limits = _DEFAULT_LIMITS) -> list[Plan]:
    """The plans of a folder's documents. Raises InvalidDefinition with the faults of all, and OSError."""
    return read_documents(documents_in(Path(path)), limits)


def documents_in(folder: Path) -> list[Path]:
    return [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and not file.is_dir()
    ]


def read_documents(files: Iterable[Path], limits: Limits) -> list[Plan]:
    plans: dict[tuple[str, int], tuple[Path, Plan]] = {}
    found: list[Violation] = []
    for file in files:
        try:
            with file.open("rb") as stream:
                plan = read_definition(stream.read(limits.definition_bytes + 1), limits)
            other, first = plans.setdefault((plan.key, plan.version), (file, plan))
            if first.digest != plan.digest:
                message = (
                    f'Definition "{plan.key}" version {plan.version} is also in {other}, and differs there.'
                )
                args = {"definition": plan.key, "version": plan.version}
                raise refusal([Violation("/version", "duplicate", message, args)])
        except InvalidDefinition as invalid:
            found += (
                Violation(
                    fault.path, fault.type, f"{file}: {fault.message}", {**fault.args, "file": str(file)}
                )
                for fault in invalid.violations
            )
    if found:
        raise refusal(found)
    return [plan for _, plan in plans.values()]


def register(document: Json, faults: Faults, limits: Limits, code: Code, *, adhoc: bool = False) -> Plan:
    root = Node(document)
    if root["key"].value == ADHOC_KEY and not adhoc:
        faults.add(("key",), "invalid", f'The key "{ADHOC_KEY}" is kept for tasks that have no definition.')
    regular = check_shape(document, faults)
    check_rules(root, limits, faults)
    check_flow(root, faults)
    # Leaving out defaults would hide the one place where null and absence differ.
    identity: list[Json] = [_ordered(regular), "payload" in root["start"] and not root["start"]["inputs"]]
    digest = sha256(canonical([*identity, *sorted(code)])).hexdigest()
    stored = dumps({"format": STORED_FORMAT, "digest": digest, "code": sorted(code), "document": document})
    return _compile(root, code, faults, stored, digest, has_code=True)


def load_plan(stored: str) -> Plan:
    """The plan that `Plan.stored` came from, less any Python functions."""
    record = Node(loads(stored))
    if record["format"].value != STORED_FORMAT:
        raise ValueError(f"This release reads stored definitions of format {STORED_FORMAT} only. Upgrade it.")
    code = {slot.text: _absent for slot in record["code"]}
    document = record["document"].value
    return _compile(Node(document), code, Faults(document), stored, record["digest"].text, has_code=not code)


def _compile(root: Node, code: Code, faults: Faults, stored: str, digest: str, *, has_code: bool) -> Plan:
    compiler = Compiler(root, code, faults)
    start = compiler.start(root["start"])
    steps = {step.id: step for step in map(compiler.step, root["steps"])}
    faults.raise_any()
    return Plan(
        key=root["key"].text,
        version=root["version"].count or 1,
        title=root["title"].text or root["key"].text,
        start=start,
        steps=steps,
        state_schema=compiler.state.schema,
        stored=stored,
        digest=digest,
        needs_code=bool(code),
        has_code=has_code,
    )


def _absent(_: Scope) -> NoReturn:
    raise StepFailure(Reason.FAULT)


def _ordered(value: Json, key: str = "") -> Json:
    """Writes out the order of the mappings whose order people see, since the canonical form sorts keys."""
    if isinstance(value, list):
        return [_ordered(item, key) for item in value]
    if not isinstance(value, dict):
        return value
    if key in ("data", "result"):
        return {"": [[name, _ordered(member, key)] for name, member in value.items()]}
    if key == "properties":
        return {"": [[name, _ordered(member)] for name, member in value.items()]}
    members: JsonObject = {name: _ordered(member, name) for name, member in value.items()}
    return members


def exact_copy(document: object, faults: Faults, limits: Limits) -> Json:
    """An exact copy of a document that was built rather than read."""
    try:
        return normalize(document, max_bytes=limits.definition_bytes, max_depth=limits.payload_depth)
    except InexactData as error:
        faults.add((), "invalid", str(error))
        raise faults.refusal() from None
