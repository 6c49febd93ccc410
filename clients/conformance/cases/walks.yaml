# Servers that lie or loop. The true pages have the events 10 to 7, 6 to 3 (cursor "4"), and 2 and 1 (cursor "8").
# case_test.go and fake_test.go say what each member means.

- name: the truth, newest first
  want: { "items.#.seq": [10, 9, 8, 7, 6, 5, 4, 3, 2, 1] }
- name: the truth, oldest first
  scope: { sort: timestamp }
  want: { "items.#.seq": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] }
- name: the truth, after a seq
  scope: { after_seq: 3 }
  want: { "items.#.seq": [4, 5, 6, 7, 8, 9, 10] }
- name: the receipt
  method: all
  want: { "[receipt.count,receipt.as_of,receipt.fingerprint]": [10, 10, f10] }
- name: nothing in scope
  answers: [{ set: { items: [], total_in_scope: 0, next_cursor: null } }]
  want: { items: [] }
- name: members from a later release
  answers: [{ set: { novelty: { a: [1] } } }]
  want: { "items.#": 10 }

- name: no total
  answers: [{ drop: [total_in_scope] }]
  error: incomplete_read
  cause: no total_in_scope
- name: no total later
  answers: [{ when: { cursor: "8" }, set: { total_in_scope: null } }]
  error: incomplete_read
  cause: no total_in_scope
- name: a negative total
  answers: [{ set: { total_in_scope: -1 } }]
  error: incomplete_read
  cause: total_in_scope is -1
- name: the total changes
  answers: [{ when: { cursor: "4" }, set: { total_in_scope: 11 } }]
  error: incomplete_read
  cause: from 10 to 11
- name: as_of changes
  answers: [{ when: { cursor: "4" }, set: { as_of: 11 } }]
  error: incomplete_read
  cause: as_of changed
- name: the fingerprint changes
  answers: [{ when: { cursor: "8" }, set: { fingerprint: other } }]
  error: incomplete_read
  cause: fingerprint changed

- name: one page for the whole
  answers: [{ set: { next_cursor: null } }]
  error: incomplete_read
  cause: after 4 of 10
- name: an early end
  answers: [{ when: { cursor: "4" }, set: { next_cursor: "" } }]
  error: incomplete_read
  cause: after 8 of 10
- name: a skipped item
  answers: [{ when: { cursor: "4" }, set: { items: [5, 4, 3] } }]
  error: incomplete_read
  cause: after 9 of 10
- name: too many items
  answers: [{ set: { total_in_scope: 9 } }]
  error: incomplete_read
  cause: 10 items came
- name: a cursor after the end
  answers: [{ when: { cursor: "8" }, set: { next_cursor: "10" } }]
  error: incomplete_read
  cause: goes on after all 10
- name: a repeated item
  answers: [{ when: { cursor: "4" }, set: { items: [6, 5, 5, 3] } }]
  error: incomplete_read
  cause: item 7 repeats
- name: an item repeated across pages
  answers: [{ when: { cursor: "4" }, set: { items: [7, 5, 4, 3] } }]
  error: incomplete_read
  cause: item 5 repeats
- name: out of order in time
  answers: [{ when: { cursor: "" }, set: { items: [10, 9, 7, 8] } }]
  error: incomplete_read
  cause: item 4 is out of order
- name: out of order in a tie
  answers: [{ when: { cursor: "" }, set: { items: [10, 8, 9, 7] } }]
  error: incomplete_read
  cause: item 3 is out of order
- name: out of order across pages
  answers: [{ when: { cursor: "8" }, set: { items: [6, 1] } }]
  error: incomplete_read
  cause: item 9 is out of order
- name: a tie in the order of seq and not of id
  scope: { sort: "timestamp,seq" }
  answers:
    - set:
        items:
          - { id: 00000000-0000-7000-8000-000000000002, seq: 9, timestamp: "2026-03-04T00:00:00.000000Z" }
          - { id: 00000000-0000-7000-8000-000000000001, seq: 10, timestamp: "2026-03-04T00:00:00.000000Z" }
        total_in_scope: 2
        next_cursor: null
  want: { "items.#.seq": [9, 10] }
- name: a tie in the order of id and not of seq
  scope: { sort: "-timestamp,-seq" }
  answers:
    - set:
        items:
          - { id: 00000000-0000-7000-8000-000000000002, seq: 9, timestamp: "2026-03-04T00:00:00.000000Z" }
          - { id: 00000000-0000-7000-8000-000000000001, seq: 10, timestamp: "2026-03-04T00:00:00.000000Z" }
        total_in_scope: 2
        next_cursor: null
  error: incomplete_read
  cause: item 2 is out of order
- name: out of order by seq
  scope: { sort: seq }
  answers: [{ when: { cursor: "8" }, set: { items: [10, 9] } }]
  error: incomplete_read
  cause: item 10 is out of order

- name: a cursor that stays
  answers: [{ when: { cursor: "4" }, set: { next_cursor: "4" } }]
  error: incomplete_read
  cause: cursor came twice
- name: a cursor back to the start
  answers: [{ when: { cursor: "4" }, set: { next_cursor: "0" } }]
  error: incomplete_read
- name: an empty page with a cursor
  answers: [{ when: { cursor: "4" }, set: { items: [] } }]
  error: incomplete_read
  cause: empty page

- name: an event above as_of
  answers: [{ when: { cursor: "" }, set: { items: [11, 9, 8, 7] } }]
  error: incomplete_read
  cause: outside the snapshot
- name: from is ignored
  scope: { from: "2026-03-04T00:00:01.000000Z" }
  error: incomplete_read
  cause: outside the snapshot or the scope
- name: to is ignored
  scope: { to: "2026-03-04T00:00:05.000000Z" }
  error: incomplete_read
  cause: outside the snapshot or the scope
- name: from and to just hold
  scope: { from: "2026-03-04T00:00:00.000000Z", to: "2026-03-04T00:00:05.000001Z" }
  want: { "items.#": 10 }
- name: after_seq is ignored
  scope: { after_seq: 8 }
  answers: [{ set: { items: [8, 10] } }]
  error: incomplete_read
  cause: outside the snapshot or the scope
- name: as_of is ignored
  scope: { as_of: 0 }
  error: incomplete_read
  cause: pins 0

- name: a purge
  answers: [{ set: { purged: true } }]
  error: purged
- name: a purge on the last page
  answers: [{ when: { cursor: "8" }, set: { purged: true } }]
  error: purged
- name: a purge that was accepted
  method: all
  scope: { retained_only: true }
  answers: [{ when: { cursor: "" }, set: { purged: true } }]
  want: { receipt.purged: true, "items.#": 10 }
- name: events that an erasure has left in doubt
  method: all
  answers: [{ when: { cursor: "" }, set: { unjudged: 3 } }]
  want: { receipt.unjudged: 3, "items.#": 10 }

- { name: no items, answers: [{ when: { cursor: "4" }, drop: [items] }], error: unexpected_answer, cause: lacks items }
- name: no cursor
  answers: [{ when: { cursor: "8" }, drop: [next_cursor] }]
  error: unexpected_answer
  cause: lacks items
- { name: no as_of, answers: [{ drop: [as_of] }], error: unexpected_answer, cause: lacks items }
- { name: no fingerprint, answers: [{ drop: [fingerprint] }], error: unexpected_answer, cause: lacks items }
- name: a total as text
  answers: [{ set: { total_in_scope: "10" } }]
  error: unexpected_answer
  cause: not an integer
- name: a total as true
  answers: [{ set: { total_in_scope: true } }]
  error: unexpected_answer
  cause: not an integer
- { name: purged as text, answers: [{ set: { purged: "true" } }], error: unexpected_answer, cause: not true or false }
- { name: a null item, answers: [{ set: { items: [null] } }], error: unexpected_answer, cause: lacks an id }
- name: an item with a malformed time
  answers: [{ set: { items: [{ id: 00000000-0000-7000-8000-000000000001, seq: 1, timestamp: noon }] } }]
  error: unexpected_answer
- name: a flow with no sort key
  resource: flows
  answers: [{ set: { items: [{ correlation_id: a }], total_in_scope: 1, next_cursor: null } }]
  error: unexpected_answer
- name: figures in order, whatever their keys
  resource: flows
  scope: { sort: -duration_us }
  answers:
    - set:
        total_in_scope: 3
        next_cursor: null
        items:
          - duration_us: 10
            sort_key: { id: 00000000-0000-7000-8000-000000000001, seq: 1, timestamp: "2026-03-04T00:00:00.000000Z" }
          - duration_us: 9
            sort_key: { id: 00000000-0000-7000-8000-000000000003, seq: 3, timestamp: "2026-03-04T00:00:00.000000Z" }
          - duration_us: 9
            sort_key: { id: 00000000-0000-7000-8000-000000000002, seq: 2, timestamp: "2026-03-04T00:00:00.000000Z" }
  want: { "items.#": 3 }
- name: figures out of order
  resource: entities
  scope: { sort: -failure_count }
  answers:
    - set:
        total_in_scope: 2
        next_cursor: null
        items:
          - failure_count: 9
            sort_key: { id: 00000000-0000-7000-8000-000000000002, seq: 2, timestamp: "2026-03-04T00:00:00.000000Z" }
          - failure_count: 10
            sort_key: { id: 00000000-0000-7000-8000-000000000001, seq: 1, timestamp: "2026-03-04T00:00:00.000000Z" }
  error: incomplete_read
  cause: out of order
- name: ties of a figure out of order
  resource: entities
  scope: { sort: event_count }
  answers:
    - set:
        total_in_scope: 2
        next_cursor: null
        items:
          - event_count: 1
            sort_key: { id: 00000000-0000-7000-8000-000000000002, seq: 2, timestamp: "2026-03-04T00:00:00.000000Z" }
          - event_count: 1
            sort_key: { id: 00000000-0000-7000-8000-000000000001, seq: 1, timestamp: "2026-03-04T00:00:00.000000Z" }
  error: incomplete_read
  cause: out of order
- name: times out of order
  resource: flows
  scope: { sort: start }
  answers:
    - set:
        total_in_scope: 2
        next_cursor: null
        items:
          - start: "2026-03-02T00:00:00.000000Z"
            sort_key: { id: 00000000-0000-7000-8000-000000000001, seq: 1, timestamp: "2026-03-04T00:00:00.000000Z" }
          - start: "2026-03-01T00:00:00.000000Z"
            sort_key: { id: 00000000-0000-7000-8000-000000000002, seq: 2, timestamp: "2026-03-04T00:00:00.000000Z" }
  error: incomplete_read
  cause: out of order
- { name: a figure of another list, resource: entities, scope: { sort: -duration_us }, error: invalid_parameter }
- name: a short list of entities
  resource: entities
  answers: [{ set: { items: [], total_in_scope: 1, next_cursor: null } }]
  error: incomplete_read

- { name: a count, method: count, want: { "@this": 10 } }
- { name: a count with no total, method: count, answers: [{ drop: [total_in_scope] }], error: incomplete_read }
- { name: a count with no cursor, method: count, answers: [{ set: { next_cursor: null } }], error: incomplete_read }
- { name: a count after a purge, method: count, answers: [{ set: { purged: true } }], error: purged }
- { name: a count of another snapshot, method: count, scope: { as_of: 9 }, error: incomplete_read }

- { name: an empty filter, scope: { entity_id: [] }, error: invalid_parameter, cause: entity_id }
- { name: an empty value, scope: { actor_id: [u-7, ""] }, error: invalid_parameter, cause: actor_id }
- name: an empty filter on metadata
  scope: { metadata: { team: [] } }
  error: invalid_parameter
  cause: metadata.team
- name: an empty filter on flows
  resource: flows
  scope: { flow_status: [] }
  error: invalid_parameter
  cause: flow_status
- { name: an empty filter in a count, method: count, scope: { entity_id: [] }, error: invalid_parameter }
- { name: an empty filter in a page, method: page, scope: { entity_id: [] }, error: invalid_parameter }
- { name: no fields, scope: { fields: [] }, error: invalid_parameter, cause: fields }
- { name: two fields as one, scope: { fields: ["raw,entity"] }, error: invalid_parameter, cause: comma }
- { name: an unknown sort, scope: { sort: id }, error: invalid_parameter, cause: sort }
- { name: a damaged position, method: batches, position: '{"cursor":"4"}', error: invalid_position }
