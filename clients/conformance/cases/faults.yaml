# Servers that stall, cut, refuse, or are not auditapi.

- name: passing faults are retried from the last cursor
  method: all
  retries: true
  answers:
    - { when: { cursor: "" }, times: 1 }
    - { when: { cursor: "" }, status: 418 } # The walk must not start again.
    - { when: { cursor: "4" }, times: 1, then: hang up }
    - { when: { cursor: "4" }, times: 1, text: '{"next_cursor":"9","items":[{"id' }
    - { when: { cursor: "4" }, times: 1, status: 429 }
    - { when: { cursor: "8" }, times: 1, status: 502 }
    - { when: { cursor: "8" }, times: 1, status: 503 }
    - { when: { cursor: "8" }, times: 1, status: 504 }
  want: { "items.#.seq": [10, 9, 8, 7, 6, 5, 4, 3, 2, 1] }
- name: a stall is retried
  method: all
  retries: true
  timeout_ms: 300
  answers: [{ when: { cursor: "8" }, times: 1, then: stall }]
  want: { "items.#": 10 }
- name: Retry-After beyond the budget
  retries: true
  answers: [{ times: 1, status: 503, headers: { Retry-After: "3600" } }]
  error: unavailable
- name: Retry-After as a date beyond the budget
  retries: true
  answers: [{ times: 1, status: 429, headers: { Retry-After: "Fri, 01 Jan 2100 00:00:00 GMT" } }]
  error: unavailable

- name: no answer
  method: all
  timeout_ms: 100
  answers: [{ when: { cursor: "4" }, then: stall }]
  error: unavailable
- { name: half an answer, method: all, timeout_ms: 100, answers: [{ cut: 100, then: stall }], error: unavailable }
- { name: an answer that drips, method: all, timeout_ms: 100, answers: [{ cut: 1, then: drip }], error: unavailable }
- name: an endless answer
  method: count
  answers: [{ cut: 1, then: flood }]
  error: unexpected_answer
  cause: more than
- { name: a connection that drops, answers: [{ when: { cursor: "8" }, then: hang up }], error: unavailable }
- name: a cut that HTTP shows
  answers: [{ when: { cursor: "8" }, cut: 100, then: hang up }]
  error: unavailable
  cause: cut short
- { name: a hidden cut, answers: [{ when: { cursor: "8" }, cut: 100 }], error: unavailable, cause: cut short }
- name: a hidden cut of one byte
  answers: [{ when: { cursor: "8" }, cut: -1 }]
  error: unavailable
  cause: cut short
- { name: an empty body, answers: [{ cut: 0 }], error: unavailable, cause: cut short }

# Waiting mends neither, so the error must not invite another try.
- { name: an untrusted certificate, method: count, tls: untrusted, error: unreachable, cause: certificate }
- { name: https to a server without TLS, method: count, tls: absent, error: unreachable }

- name: a refusal is not retried
  method: all
  retries: true
  answers: [{ when: { cursor: "4" }, times: 1, status: 410, text: '{"code":"log_rewound","detail":"start anew"}' }]
  error: log_rewound
  cause: start anew
- name: the server's own tripwire
  answers: [{ when: { cursor: "8" }, status: 500, text: '{"code":"incomplete_read","detail":"9 of 10"}' }]
  error: incomplete_read
  cause: 9 of 10
- name: a refusal that echoes the key
  answers: [{ status: 401, text: '{"code":"unauthorized","detail":"key-0123456789abcdef is unknown"}' }]
  error: unauthorized
  cause: "[key] is unknown"
- { name: a page that echoes the key, answers: [{ status: 500, text: key-0123456789abcdef }], error: unexpected_answer }
- { name: a bare 404, answers: [{ status: 404, text: Not here }], error: unexpected_answer, cause: check the URL }
- { name: a sign-in page, answers: [{ text: "<html>Sign in</html>" }], error: unexpected_answer }
- { name: an array, answers: [{ text: "[]" }], error: unexpected_answer }
- name: a redirect is not followed
  answers: [{ when: { moved: "" }, status: 307, headers: { Location: "/v1/events?moved=1&limit=4&sort=-timestamp" } }]
  method: count
  error: unexpected_answer
  cause: "307"
