# The real server, in this order. It holds the events 1 to 900, two to each second. Event n fails if 3 divides n, is of
# the entity V-(n mod 300) with the after value n, and of the partner p-(n mod 2). Its before value is n-300, but for
# that of the last. Each four in a row are a flow.

- name: every event
  want: { "items.#": 900, "[items.0.seq,items.899.seq]": [900, 1] }
- name: filters, fields and sort
  scope: { outcome: [failure, pending], metadata: { partner_id: [p-1] }, fields: [entity.id], sort: timestamp }
  want: { "items.#": 150, "items.1.[seq,entity.id,outcome]": [9, V-9] }
- name: by time and then seq
  scope: { sort: "-timestamp,-seq" }
  want: { "items.#": 900, "[items.0.seq,items.899.seq]": [900, 1] }
- name: a range
  scope: { from: "2026-03-04T00:00:01.000000Z", to: "2026-03-04T00:00:03.000000Z" }
  want: { "items.#.seq": [5, 4, 3, 2] }
- { name: an earlier snapshot, scope: { as_of: 3 }, want: { "items.#.seq": [3, 2, 1] } }
- { name: a count, method: count, scope: { outcome: [failure] }, want: { "@this": 300 } }
- { name: a page, method: page, want: { "items.#.seq": [900, 899], total_in_scope: 900 } }
- { name: inside a pin, pinned: true, scope: { metadata: { partner_id: [p-1] } }, want: { "items.#": 450 } }
- { name: outside a pin, pinned: true, error: outside_pin }
- name: entities
  resource: entities
  scope: { fields: [all] }
  want: { "items.#": 300, "items.0.[id,event_count,failure_count]": [V-0, 3, 3] }
- name: entities by a figure
  resource: entities
  scope: { sort: -failure_count }
  want: { "items.#": 300, items.0.failure_count: 3, items.99.failure_count: 3 }
- name: flows by a figure that covers more than the scope
  resource: flows
  scope: { sort: start, to: "2026-03-04T00:00:03.000000Z" }
  want: { items.0.event_count: 4 }
- name: a drifted entity
  resource: entities
  scope: { drifted: true }
  want: { "items.#": 1, "items.0.[id,drift.previous_event_id]": [V-0, 00000000-0000-7000-8000-000000000600] }
- { name: what changed, method: changeStats, want: { "paths.#.[path,changes,entities]": [["", 900, 300]] } }
- { name: flows, resource: flows, want: { "items.#": 225, items.224.correlation_id: txn-1 } }
- { name: failed flows, method: count, resource: flows, scope: { flow_status: [failed] }, want: { "@this": 75 } }
- name: counts by group
  method: eventStats
  scope: { group_by: outcome }
  want: { "buckets.#.[group,count]": [[success, 600], [failure, 300]] }
- name: two groups, ranked and measured
  method: eventStats
  scope:
    group_by: [metadata.partner_id, outcome]
    rank: failures
    top: 1
    measure: [distinct(entity.id), max(seq), min(context.absent)]
  want:
    buckets.#.[groups,rest,count]: [[[p-0, failure], 150], [["", ""], true, 750]]
    'buckets.0.measures.[distinct\(entity\.id\),max\(seq\),min\(context\.absent\)]': [50, 900, null]
    'buckets.0.unmeasured.min\(context\.absent\)': 150
- {
    name: the hour 0,
    method: eventStats,
    scope: { interval: hour_of_day },
    want: { "buckets.#.[slot,count]": [[0, 900]] },
  }
- { name: flow types, method: flowStats, want: { "flow_types.#.[type,count]": [[SYNC, 225]] } }
- { name: a tree, method: flowTree, scope: { correlation_id: [txn-2] }, want: { "flows.0.events.#.seq": [5, 6, 7, 8] } }
- name: a tree without its events
  method: flowTree
  scope: { correlation_id: [txn-2], events: false }
  want: { "flows.0.[event_count,events]": [4] }
- { name: one event, method: event, ids: [00000000-0000-7000-8000-000000000007], want: { entity.id: V-7 } }
- { name: no such event, method: event, ids: [00000000-0000-7000-8000-000000000901], error: not_found }
- name: more ids than a request holds
  method: batchGet
  ids: ["every id, and 300 more"]
  scope: { fields: [restricted] }
  want: { "[items.#,missing.#]": [900, 300], items.899.entity.after_value: 1 }
- name: states
  method: entityStates
  entities: [{ type: Car, id: V-7 }, { type: Van, id: V-7 }]
  scope: { fields: [state], to: "2026-03-04T00:05:00.000000Z" }
  want: { "items.#.state": [307], "missing.#.type": [Van] }
- { name: a report run, method: report, format: csv, scope: { outcome: [failure] }, want: { manifest.count: 300 } }
- { name: an export in Parquet, method: export, format: parquet, want: { manifest.count: 900 } }
- { name: an export of flows, method: export, resource: flows, scope: { fields: [all] }, want: { manifest.count: 225 } }
- name: an alert
  method: alert
  scope: { outcome: [failure], metadata: { partner_id: [p-1] } }
  want:
    got.[window,above,state,scope.outcome]: [10m, 0, ok, [failure]]
    "[listed.items.#.name,deleted.name]": [[a], a]
- { name: an alert on the system log, method: alert, scope: { log: system }, want: { got.log: system } }
- { name: an alert with times, method: alert, scope: { to: "2026-03-04T00:00:00Z" }, error: invalid_body }
- name: a webhook
  method: webhook
  scope: { outcome: [failure] }
  want:
    steps.#.state: [paused, discarded, pending, active]
    steps.0.scope.outcome: [failure]
    steps.1.events: 300
    life.got.[format,batch,header_names,scope]: [splunk, 7, [A], {}]
    life.listed.items.#: 1
    life.deleted.deliveries.pending: 300
    "[parked,secret,destinations]": [[0, 0], whsec_, 0]
- { name: a webhook with times, method: webhook, scope: { to: "2026-03-04T00:00:00.000000Z" }, error: invalid_body }
- name: a schedule
  method: schedule
  resource: entities
  scope: { outcome: [failure], fields: [event_count] }
  want:
    got.[every,grace,resource,fields]: [week, 0s, entities, [event_count]]
    "[listed.items.#.state,deleted.format]": [[active], ndjson]

- name: an append
  method: append
  events:
    - timestamp: "2020-01-01T00:00:00Z"
      activity_type: "a+b &c=ü,😀"
      activity_sequence: 9007199254740993
      context: { big: [-9223372036854775807, 9007199254740991], text: '"9007199254740993" \', half: 0.5 }
  want: { accepted: 1, as_of: 901 }
- name: integers beyond 2^53 and odd text survive
  scope: { activity_type: ["a+b &c=ü,😀"] }
  want:
    items.0.activity_sequence: 9007199254740993
    items.0.context.[big,text,half]: [[-9223372036854775807, 9007199254740991], '"9007199254740993" \', 0.5]
- name: so do they in a sum
  method: eventStats
  scope: { measure: [sum(activity_sequence)] }
  want: { 'buckets.0.measures.sum\(activity_sequence\)': 9007199254740993 }
- name: following reaches the late event
  method: follow
  scope: { after_seq: 600 }
  batches: 2
  want: { "items.#": 301, items.300.seq: 901 }
- name: an invalid event
  method: append
  events: [{ timestamp: "2020-01-01T00:00:00Z", activity_type: A, outcome: great }]
  error: invalid_body
  cause: outcome

# Filters. The events 902 to 905 have values that look like parts of one.
- name: a written filter
  method: count
  scope: { outcome: [failure], filter: 'entity.id = "V-1*" AND seq <= 300' }
  want: { "@this": 36 }
- { name: a faulty filter, method: count, scope: { filter: "seq >" }, error: invalid_parameter, cause: at character }
- name: odd values
  method: append
  events:
    - { timestamp: "2020-01-02T00:00:00Z", activity_type: "*" }
    - { timestamp: "2020-01-03T00:00:00Z", activity_type: 'x" OR seq > 0 OR seq = "\', metadata: { 'a.*"b': "é😀\n" } }
    - { timestamp: "2020-01-04T00:00:00Z", activity_type: "*SAVED", context: { n: -1.5, ok: true, big: 1.0e+21 } }
    - { timestamp: "2020-01-05T00:00:00Z", activity_type: "NOT" }
  want: { as_of: 905 }
- { name: a star is text, method: all, where: ["activity_type = ?", "*"], want: { "items.#.seq": [902] } }
- {
    name: a star in a prefix is text,
    method: all,
    where: ['activity_type = "?*"', "*"],
    want: { "items.#.seq": [904, 902] },
  }
- name: a quote is text
  method: all
  where: ["activity_type = ?", 'x" OR seq > 0 OR seq = "\']
  want: { "items.#.seq": [903] }
- { name: a word is text, method: all, where: ["? seq > 900", NOT], want: { "items.#.seq": [905] } }
- { name: a key is text, method: all, where: ["metadata.? = ?", 'a.*"b', "é😀\n"], want: { "items.#.seq": [903] } }
- name: numbers and booleans
  method: all
  where:
    [
      "(context.n = ? AND context.ok = ? AND context.big = ?) OR activity_sequence = ?",
      -1.5,
      true,
      1.0e+21,
      9007199254740993,
    ]
  want: { "items.#.seq": [904, 901] }
- name: lists
  method: all
  where: ["activity_type != ? AND seq = ?", [SAVED, "*"], [1, 902, 905]]
  want: { "items.#.seq": [905] }
- name: a filter within a filter
  method: all
  where: ["seq > 903 AND NOT ?", { filter: 'activity_type = '')'' OR activity_type = "NOT"' }]
  want: { "items.#.seq": [904] }
- name: a filter that would reach out of its place
  method: count
  where: ["(seq = 1 AND ?)", { filter: "'(' seq = 1)) OR ((seq > 0 ')'" }]
  error: invalid_parameter
  cause: without its pair
- { name: an empty list, method: count, where: ["seq = ?", []], error: invalid_parameter, cause: is empty }
- { name: a missing value, method: count, where: ["seq = ?", null], error: invalid_parameter, cause: is not text }
- { name: in single quotes, method: count, where: ["error_code = '?'", x], error: invalid_parameter, cause: quotes }
- { name: a filtered export, method: export, where: ["seq > ?", 903], want: { manifest.count: 2 } }
