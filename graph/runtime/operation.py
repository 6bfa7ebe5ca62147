"""Reads a query's text into a valid operation, or refuses it."""

from dataclasses import dataclass
from sys import getsizeof

from graphql import (
    DirectiveNode,
    DocumentNode,
    FragmentDefinitionNode,
    GraphQLError,
    GraphQLSchema,
    OperationDefinitionNode,
    VariableNode,
    Visitor,
    get_operation_ast,
    parse,
    specified_rules,
    validate,
    visit,
)
from strawberry.schema.validation_rules.maybe_null import MaybeNullValidationRule
from strawberry.schema.validation_rules.one_of import OneOfInputValidationRule

from .errors import RequestError, invalid, refused
from .limits import Expansion, QueryLimits, exceeded
from .variables import Coercer, Coercers

_RULES = (*specified_rules, MaybeNullValidationRule, OneOfInputValidationRule)
_MOST_VALIDATION_ERRORS = 10
_BYTES_PER_TOKEN = 600


@dataclass(frozen=True, slots=True)
class Operation:
    schema: GraphQLSchema
    document: DocumentNode
    node: OperationDefinitionNode
    kind: str
    fragments: dict[str, FragmentDefinitionNode]
    conditions: tuple[str, ...]
    """The variables that @skip and @include read."""
    coerce_variables: Coercer
    size: int
    """Roughly the bytes that it holds."""


class _Conditions(Visitor):
    def __init__(self) -> None:
        super().__init__()
        self.names: dict[str, None] = {}

    def enter_directive(self, node: DirectiveNode, *_: object) -> None:
        for argument in node.arguments or ():
            if isinstance(argument.value, VariableNode):
                self.names[argument.value.name.value] = None


def read_document(schema: GraphQLSchema, query: str, limits: QueryLimits) -> DocumentNode:
    """It touches nothing that requests share, so any thread may call it."""
    try:
        document = _parse(query, limits)
        Expansion(document, limits).check()
        errors = validate(schema, document, _RULES, max_errors=_MOST_VALIDATION_ERRORS)
    except RecursionError:
        raise exceeded("The query's depth", limits.depth) from None
    if errors:
        raise RequestError([invalid(error) for error in errors])
    return document


def read_operation(
    schema: GraphQLSchema, query: str, document: DocumentNode, name: str | None, coercers: Coercers
) -> Operation:
    node = get_operation_ast(document, name)
    if node is None:
        raise refused("INVALID_INPUT", "operationName must name one of the document's operations.")
    conditions = _Conditions()
    if "@" in query:
        visit(document, conditions)
    return Operation(
        schema,
        document,
        node,
        node.operation.value,
        {each.name.value: each for each in document.definitions if isinstance(each, FragmentDefinitionNode)},
        tuple(conditions.names),
        coercers.for_variables(node.variable_definitions or ()),
        # The text is held whole, and once more as the values of its tokens.
        2 * getsizeof(query) + _BYTES_PER_TOKEN * (document.token_count + query.count("#")),
    )


def _parse(query: str, limits: QueryLimits) -> DocumentNode:
    try:
        return parse(query, max_lexical_tokens=limits.tokens, max_comments=limits.tokens)
    except GraphQLError as error:
        # The parser gives its limits no class of their own.
        if error.message.startswith("Syntax Error: Document contains more than"):
            raise exceeded("The number of tokens in the query", limits.tokens) from None
        if error.message.startswith("Syntax Error: Document is nested too deeply"):
            raise exceeded("The query's depth", limits.depth) from None
        raise RequestError([invalid(error)]) from None
