# Reads that have one answer, whose parts must add up.

- name: whole counts
  method: eventStats
  answers: [{ set: { buckets: [{ count: 2 }, { count: 1 }], total_in_scope: 3 } }]
  want: { total_in_scope: 3 }
- name: a lost bucket
  method: eventStats
  answers: [{ set: { buckets: [{ count: 2 }], total_in_scope: 3 } }]
  error: incomplete_read
  cause: add up to 2
- { name: no snapshot, method: eventStats, answers: [{ text: "{}" }], error: incomplete_read }
- name: another snapshot
  method: eventStats
  scope: { as_of: 7 }
  answers: [{ set: { buckets: [], total_in_scope: 0 } }]
  error: incomplete_read
- name: a purge
  method: eventStats
  answers: [{ set: { buckets: [], total_in_scope: 0, purged: true } }]
  error: purged
- { name: an empty filter, method: eventStats, scope: { entity_id: [] }, error: invalid_parameter }
- name: a lost flow type
  method: flowStats
  answers: [{ set: { flow_types: [], total_in_scope: 1 } }]
  error: incomplete_read
- name: more changes than events
  method: changeStats
  answers: [{ set: { paths: [{ path: price, changes: 2 }], total_in_scope: 1 } }]
  error: incomplete_read
- name: changes after a purge
  method: changeStats
  answers: [{ set: { paths: [], total_in_scope: 0, purged: true } }]
  error: purged
- name: a tree with no root
  method: flowTree
  answers: [{ set: { flows: [] } }]
  error: incomplete_read
  cause: no root
- name: a lost step
  method: flowTree
  answers: [{ set: { flows: [{ correlation_id: a, event_count: 1, events: [] }] } }]
  error: incomplete_read
  cause: 0 of its 1 events
- name: a cut tree
  method: flowTree
  answers:
    [{ set: { flows: [{ correlation_id: a, event_count: 1, events: [{ target_flow: { correlation_id: b } }] }] } }]
  error: incomplete_read
  cause: lacks the flow
