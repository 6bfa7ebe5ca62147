"""What a start, decision or signal takes: schemas, the catalog, violations and forms."""

from .catalog import Catalog, variable_faults
from .catalog_forms import data_fields
from .compatibility import first_incompatibility
from .contract import Contract, Use
from .descriptors import FieldFormat, FieldOption, FormBody, FormField, PayloadSchema
from .models import ModelMisfit, bind_model, dump_model, model_schema, plain_json
from .schema_checks import schema_faults
from .schema_tree import SchemaFault
from .variables import Variable, VariableOption
from .violations import UNKNOWN_DECISION, UNKNOWN_DEFINITION, inexact_violation

__all__ = [
    "UNKNOWN_DECISION",
    "UNKNOWN_DEFINITION",
    "Catalog",
    "Contract",
    "FieldFormat",
    "FieldOption",
    "FormBody",
    "FormField",
    "ModelMisfit",
    "PayloadSchema",
    "SchemaFault",
    "Use",
    "Variable",
    "VariableOption",
    "bind_model",
    "data_fields",
    "dump_model",
    "first_incompatibility",
    "inexact_violation",
    "model_schema",
    "plain_json",
    "schema_faults",
    "variable_faults",
]
