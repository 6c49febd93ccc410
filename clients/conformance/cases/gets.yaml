# Reads by id. Each id must be accounted for.

- name: found and missing
  method: batchGet
  ids:
    [00000000-0000-7000-8000-000000000002, 00000000-0000-7000-8000-000000000001, 00000000-0000-7000-8000-000000000002]
  answers: [{ when: { body.ids.#: "2" }, set: { items: [2], missing: [1], purged: true } }]
  want: { "items.#.seq": [2], missing: [00000000-0000-7000-8000-000000000001], purged: true }
- name: no ids
  method: batchGet
  answers: [{ status: 418 }]
  want: { items: [], missing: [] }
- name: an answer that is too large is asked for in halves
  method: batchGet
  ids: &two [00000000-0000-7000-8000-000000000001, 00000000-0000-7000-8000-000000000002]
  answers:
    - {
        when: { body.ids.#: "2" },
        times: 1,
        status: 413,
        text: &tooLarge '{"code":"too_large","detail":"ask for fewer"}',
      }
    - { times: 1, set: { items: [1], missing: [] } }
    - { times: 1, set: { items: [2], missing: [] } }
  want: { "items.#.seq": [1, 2] }
- name: one event is too large
  method: batchGet
  ids: *two
  answers: [{ status: 413, text: *tooLarge }]
  error: too_large
- { name: an id dropped, method: batchGet, ids: *two, answers: [{ set: { items: [1] } }], error: incomplete_read }
- { name: another order, method: batchGet, ids: *two, answers: [{ set: { items: [2, 1] } }], error: incomplete_read }
- name: a repeated item
  method: batchGet
  ids: *two
  answers: [{ set: { items: [1, 2, 2] } }]
  error: incomplete_read
- { name: a stranger, method: batchGet, ids: *two, answers: [{ set: { items: [1, 2, 3] } }], error: incomplete_read }
- name: found and also missing
  method: batchGet
  ids: *two
  answers: [{ set: { items: [1, 2], missing: [1] } }]
  error: incomplete_read
- name: missing twice
  method: batchGet
  ids: *two
  answers: [{ set: { items: [1], missing: [2, 2] } }]
  error: incomplete_read
- name: another event
  method: event
  ids: *two
  answers: [{ text: '{"id":"00000000-0000-7000-8000-000000000002","seq":2,"timestamp":"2026-03-04T00:00:01.000000Z"}' }]
  error: incomplete_read

- name: an entity dropped
  method: entityStates
  entities: &cars [{ type: Car, id: "1" }, { type: Car, id: "2" }]
  answers: [{ set: { items: [], missing: [{ type: Car, id: "1" }] } }]
  error: incomplete_read
- name: an entity of another type
  method: entityStates
  entities: *cars
  answers: [{ set: { items: [], missing: [{ type: Car, id: "1" }, { type: Van, id: "2" }] } }]
  error: incomplete_read
- name: entities from one snapshot
  method: entityStates
  entities: *cars
  answers:
    - &split { times: 1, status: 413, text: *tooLarge }
    - &first { times: 1, set: { items: [], missing: [{ type: Car, id: "1" }] } }
    - { when: { body.as_of: "10", body.fingerprint: f10 }, set: { items: [], missing: [{ type: Car, id: "2" }] } }
  want: { "missing.#.id": ["1", "2"], as_of: 10 }
- name: entities from two snapshots
  method: entityStates
  entities: *cars
  answers: [*split, *first, { set: { items: [], missing: [{ type: Car, id: "2" }], as_of: 11 } }]
  error: incomplete_read
- name: entities from before and after a purge
  method: entityStates
  entities: *cars
  scope: { retained_only: true }
  answers: [*split, *first, { set: { items: [], missing: [{ type: Car, id: "2" }], fingerprint: other, purged: true } }]
  error: purged
