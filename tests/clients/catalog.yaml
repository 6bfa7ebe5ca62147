# Every format, asked for blank at the start, and filled from the state in the decisions.
key: catalog
version: 1
title: Every format

variables:
  - {key: code, format: SHORT_TEXT, pattern: "[0-9]{4}", patternMessage: Give four digits.}
  - {key: story, format: LONG_TEXT, maxLength: 500}
  - {key: count, format: INTEGER, minimum: 0}
  - {key: ratio, format: DECIMAL}
  - {key: price, format: MONEY, currency: EUR, minimum: 0}
  - {key: urgent, format: BOOLEAN}
  - {key: day, format: DATE}
  - {key: moment, format: DATETIME}
  - {key: size, format: SINGLE_SELECT, options: [{value: 1, label: Small}, {value: 2, label: Large}]}
  - {key: tags, format: MULTI_SELECT, minItems: 1, options: [{value: a, label: Red}, {value: b, label: Blue}]}
  - {key: receipt, format: FILE}
  - {key: extra, format: JSON}

start:
  inputs: &optional
    - {variable: code}
    - {variable: story}
    - {variable: count}
    - {variable: ratio}
    - {variable: price}
    - {variable: urgent}
    - {variable: day}
    - {variable: moment}
    - {variable: size}
    - {variable: tags}
    - {variable: receipt}
    - {variable: extra}
  next: check

steps:
  - id: check
    type: task
    title: Check
    assign: {users: [ann]}
    decisions:
      - {name: optional, label: Optional, inputs: *optional, next: done}
      - name: required
        label: Required
        inputs:
          - {variable: code, required: true}
          - {variable: story, required: true}
          - {variable: count, required: true}
          - {variable: ratio, required: true}
          - {variable: price, required: true}
          - {variable: urgent, required: true}
          - {variable: day, required: true}
          - {variable: moment, required: true}
          - {variable: size, required: true}
          - {variable: tags, required: true}
          - {variable: receipt, required: true}
          - {variable: extra, required: true}
        next: done
  - {id: done, type: end}
