"""The demo's forms beyond those of the example definitions. Between them they have every format."""

from ..engine.exact_json import JsonObject

SUPPLIER: JsonObject = {
    "type": "object",
    "required": ["legalName", "tier", "address"],
    "additionalProperties": False,
    "properties": {
        "legalName": {"type": "string", "maxLength": 200, "description": "As in the trade register."},
        "vatNumber": {
            "type": "string",
            "title": "VAT number",
            "pattern": "^[A-Z]{2}[0-9A-Z]{8,12}$",
            "patternMessage": "Give a country code and 8 to 12 digits or capitals.",
            "hints": {"placeholder": "DE123456789"},
        },
        "tier": {
            "oneOf": [
                {"const": "strategic", "title": "Strategic"},
                {"const": "preferred", "title": "Preferred"},
                {"const": "occasional", "title": "Occasional"},
            ]
        },
        "paymentDays": {"type": "integer", "title": "Days to pay", "minimum": 0, "default": 30},
        "discount": {"type": "number", "title": "Discount in percent", "minimum": 0, "maximum": 100},
        "creditLimit": {"type": "number", "currency": "EUR", "minimum": 0},
        "startsOn": {"type": "string", "format": "date"},
        "kickOff": {"type": "string", "title": "Kick-off call", "format": "date-time"},
        "regions": {"type": "array", "uniqueItems": True, "items": {"enum": ["Europe", "Americas", "Asia"]}},
        "screened": {"type": "boolean", "title": "Sanctions screening passed"},
        "address": {
            "type": "object",
            "required": ["city"],
            "properties": {"street": {"type": "string"}, "city": {"type": "string"}},
        },
        "contacts": {
            "type": "array",
            "items": {
                "type": "object",
                "title": "Contact",
                "required": ["name"],
                "properties": {
                    "name": {"type": "string"},
                    "email": {"type": "string", "format": "email"},
                    "phones": {"type": "array", "items": {"type": "string", "title": "Phone"}},
                },
            },
        },
        "notes": {"type": "string", "hints": {"multiline": True}},
        "erpFields": {"title": "Extra fields for the ERP"},
    },
}

REASON: JsonObject = {
    "type": "object",
    "required": ["reason"],
    "properties": {"reason": {"type": "string", "minLength": 1, "hints": {"multiline": True}}},
}

# Only a catalog can declare a FILE, so that format needs a definition.
INVOICE = """
key: invoice
version: 1
title: Invoice approval
variables:
  - {key: supplier, label: Supplier, format: SHORT_TEXT}
  - {key: total, label: Total, format: MONEY, currency: EUR, minimum: 0}
  - {key: payBy, label: Pay by, format: DATE}
  - {key: scan, label: Scan, format: FILE}
start:
  inputs:
    - {variable: supplier, required: true}
    - {variable: total, required: true}
    - {variable: payBy}
    - {variable: scan}
  title: "Invoice from ${state.supplier}"
  next: check
steps:
  - id: check
    type: task
    title: "Check invoice from ${state.supplier}"
    assign: {queues: [payables]}
    data:
      supplier: "${state.supplier}"
      total: "${state.total}"
      payBy: "${state.payBy}"
      scan: "${state.scan}"
    softDue: {in: P5D}
    decisions:
      - {name: pay, label: Release for payment, inputs: [{variable: payBy, required: true}], next: paid}
      - {name: dispute, label: Dispute, next: disputed}
  - {id: paid, type: end}
  - {id: disputed, type: end}
"""
