"""Finds the definitions that a command was given: in files, in folders and in an application's module."""

import importlib
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

from ..engine import InvalidDefinition, Limits, Policy
from ..engine.definitions import Definition, Plan, documents_in, read_documents
from .faults import StartupError
from .settings import Settings


@dataclass(frozen=True, slots=True)
class Workflows:
    definitions: Sequence[Plan | Definition[Any]] = ()
    policy: Policy | None = None


def load_workflows(settings: Settings) -> Workflows:
    plans = read_files([settings.definitions], settings.limit) if settings.definitions else []
    coded = _import_application(settings.app) if settings.app else Workflows()
    return Workflows([*plans, *coded.definitions], coded.policy)


def read_files(paths: Sequence[Path], limits: Limits) -> list[Plan]:
    """Reads them all before it fails, so that one run shows every fault."""
    files: list[Path] = []
    faults: list[str] = []
    try:
        for path in paths:
            files += (found := documents_in(path) if path.is_dir() else [path])
            if not found:
                faults.append(f"{path}: There is no .yaml, .yml or .json file in this folder.")
        plans = read_documents(files, limits)
        if not faults:
            return plans
    except OSError as error:
        faults.append(f"{error.filename}: {error.strerror}.")
    except InvalidDefinition as invalid:
        faults += [fault.message for fault in invalid.violations]
    raise StartupError("\n".join(faults))


def _import_application(name: str) -> Workflows:
    module_name, _, attribute = name.partition(":")
    if not all(part.isidentifier() for part in [*module_name.split("."), *attribute.split(".")]):
        raise StartupError(f"--app takes module:attribute, such as shop.approvals:definitions, not {name!r}.")
    # As `python -m` does, and an installed command does not.
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise StartupError(f"--app {name}: the module {error.name} was not found.") from None
    try:
        found: object = attrgetter(attribute)(module)
    except AttributeError:
        raise StartupError(f"--app {name}: the module {module_name} has no attribute {attribute}.") from None

    given: Any = getattr(found, "definitions", found)
    definitions = list(cast(Sequence[object], given)) if isinstance(given, list | tuple) else [given]
    usable: list[Plan | Definition[Any]] = [
        each for each in definitions if isinstance(each, Definition | Plan)
    ]
    if len(usable) < len(definitions):
        wrong = next(each for each in definitions if not isinstance(each, Definition | Plan))
        raise StartupError(
            f"--app {name} must be a Definition, a list of them, or an object with `definitions`; "
            f"found {type(wrong).__name__}."
        )
    return Workflows(usable, getattr(found, "policy", None))
