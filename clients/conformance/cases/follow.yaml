# Logs that grow, or go back, while they are followed.

- name: late events, and growth outside the scope
  method: follow
  scope: { after_seq: 5, fingerprint: f5 }
  batches: 5
  answers:
    - { when: { fingerprint: "" }, status: 418 } # Such a request could not notice a restored log.
    - when: { after_seq: "10", fingerprint: f10 }
      set:
        items: [{ id: 00000000-0000-7000-8000-000000000012, seq: 12, timestamp: "2020-01-01T00:00:00.000000Z" }]
        total_in_scope: 1
        as_of: 12
        fingerprint: f12
    - { when: { after_seq: "12", fingerprint: f12 }, times: 2, set: { as_of: 12, fingerprint: f12 } }
    - { when: { after_seq: "12", fingerprint: f12 }, set: { as_of: 13, fingerprint: f13 } }
    - {
        when: { after_seq: "13", fingerprint: f13 },
        set: { items: [14], total_in_scope: 1, as_of: 14, fingerprint: f14 },
      }
  want: { "items.#.seq": [6, 7, 8, 9, 10, 12, 14] }
- name: a log that goes back
  method: follow
  answers: [{ when: { after_seq: "10" }, set: { as_of: 9 } }]
  error: incomplete_read
  cause: between seq 10 and as_of 9
- name: a log that was restored
  method: follow
  answers: [{ when: { fingerprint: f10 }, status: 410, text: '{"code":"log_rewound","detail":"start anew"}' }]
  error: log_rewound
- name: an event that comes again
  method: follow
  answers: [{ when: { after_seq: "10" }, set: { items: [10], total_in_scope: 1, as_of: 11 } }]
  error: incomplete_read
- name: a gap
  method: follow
  answers: [{ when: { cursor: "4" }, set: { items: [5, 7, 8] } }]
  error: incomplete_read
- { name: a pinned scope, method: follow, scope: { as_of: 10 }, error: invalid_parameter }
- { name: an empty filter, method: follow, scope: { outcome: [] }, error: invalid_parameter }
