# A review that people race for, a deadline that races with its completion, and a signal that may come early.
key: case
version: 1
title: Case

start:
  next: both

steps:
  - {id: both, type: fork, branches: [review, deadline], join: joined}

  - id: review
    type: task
    title: Review
    assign: {roles: [triage]}
    decisions:
      - {name: done, set: {reviewer: "${actor}"}, next: joined}

  - id: deadline
    type: task
    title: Beat the deadline
    assign: {roles: [workers]}
    decisions:
      - {name: done, set: {late: false}, next: joined}
    reminders: {after: [PT1S]}
    due: {in: PT2S, set: {late: true}, next: joined}

  - {id: joined, type: join, wait: all, next: release}
  - {id: release, type: signal, signal: release, next: ended}
  - {id: ended, type: end, result: {reviewer: "${state.reviewer}", late: "${state.late}"}}
