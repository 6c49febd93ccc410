# Appends. The fake stores the events of every request, even one whose answer it spoils.

- name: a lost answer stores nothing twice
  method: append
  events:
    &two [
      { timestamp: "2026-03-04T09:30:00.123Z", activity_type: A },
      { timestamp: "1969-01-01T00:00:00Z", activity_type: B },
    ]
  retries: true
  answers: [{ times: 1, then: hang up }, { times: 1, status: 503 }]
  want: { accepted: 0, duplicates: 2 }
- name: a new id is a UUIDv7 with the event's time
  method: append
  events: *two
  want: { 'ids.#(%"019cb82e-ca3b-7???-????-????????????")#|#': 1, 'ids.#(%"00000000-0000-7*")#|#': 1 }
- name: a given id is kept
  method: append
  events: [{ id: 00000000-0000-7000-8000-00000000000A, timestamp: "2026-03-04T09:30:00Z", activity_type: A }]
  want: { ids: [00000000-0000-7000-8000-00000000000a] }
- name: events whose restricted values were not compared
  method: append
  events: *two
  answers: [{ set: { not_compared: [00000000-0000-7000-8000-000000000001] } }]
  want: { not_compared: [00000000-0000-7000-8000-000000000001] }
- name: other ids
  method: append
  events: *two
  answers: [{ set: { ids: [] } }]
  error: unexpected_answer
  cause: acknowledge
- name: too few
  method: append
  events: *two
  answers: [{ set: { accepted: 1 } }]
  error: unexpected_answer
  cause: acknowledge
- name: a negative count
  method: append
  events: *two
  answers: [{ set: { accepted: 3, duplicates: -1 } }]
  error: unexpected_answer
- { name: a bare success, method: append, events: *two, answers: [{ text: "{}" }], error: unexpected_answer }
- name: a refusal names the event
  method: append
  events: *two
  answers:
    - status: 422
      text: '{"code":"invalid_body","detail":"an event is invalid","errors":[{"index":1,"field":"outcome","detail":"is unknown"}]}'
  error: invalid_body
  cause: "item 1: outcome is unknown"
