# Report runs and exports. The true file is "hello", and results have it in base64.

- name: a run whose start is retried is one run
  method: report
  retries: true
  answers:
    - { when: { path: /report-runs }, times: 1, then: hang up }
    - { when: { path: "001" }, times: 2, set: { status: running } }
    - { when: { path: /result }, times: 1, text: hello, cut: 2, then: hang up }
    - { when: { path: /result }, text: hello }
  want: { file: aGVsbG8= }
- name: a changed result
  method: report
  answers: [{ when: { path: /result }, text: jello }]
  error: digest_mismatch
- name: a short result
  method: report
  answers: [{ when: { path: /result }, text: hell }]
  error: unexpected_answer
  cause: 4 bytes
- name: a run that fails
  method: report
  answers: [{ when: { path: "001" }, set: { status: failed, error: { code: incomplete_read, detail: 9 of 10 } } }]
  error: incomplete_read
  cause: 9 of 10
- name: a canceled run
  method: report
  answers: [{ when: { path: "001" }, set: { status: canceled } }]
  error: canceled
  cause: canceled
- { name: a run with an empty filter, method: report, scope: { entity_id: [] }, error: invalid_parameter }

- name: an export whose piece is cut goes on from its cursor
  method: export
  retries: true
  answers:
    - &start {
        when: { body.cursor: "" },
        times: 1,
        text: "{\"rows_done\":1,\"rows_total\":2,\"bytes\":2,\"cursor\":\"c\"}\nhe",
      }
    - when: { body.cursor: c }
      times: 1
      cut: -1
      text: &end |-
        {"rows_done":2,"rows_total":2,"bytes":3,"manifest":{"bytes":5,"sha256":"2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"}}
        llo
    - { when: { body.cursor: c }, text: *end }
  want: { file: aGVsbG8= }
- { name: an export that lacks a piece, method: export, answers: [{ text: *end }], error: digest_mismatch }
- name: an export that loops
  method: export
  answers: [*start, { text: "{\"rows_done\":1,\"rows_total\":2,\"bytes\":0,\"cursor\":\"c\"}\n" }]
  error: incomplete_read
  cause: stopped at 1 of 2
- name: an export that ends with no manifest
  method: export
  answers: [*start, { text: "{\"rows_done\":2,\"rows_total\":2,\"bytes\":3}\nllo" }]
  error: incomplete_read
- { name: an export with an empty filter, method: export, scope: { entity_id: [] }, error: invalid_parameter }

- name: an export of a purged scope
  method: export
  answers: &purged
    - { when: { path: /result }, text: hello }
    - when: { path: /exports, body.scope.retained_only.0: "true" }
      text: |-
        {"bytes":5,"manifest":{"purged":true,"bytes":5,"sha256":"2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"}}
        hello
    - { when: { path: /exports }, status: 410, text: &gone '{"code":"purged","detail":"ask for retained_only"}' }
    - { when: { path: /report-runs, body.scope.retained_only.0: "" }, status: 410, text: *gone }
  error: purged
- { name: a run of a purged scope, method: report, answers: *purged, error: purged }
- name: an export of what is retained
  method: export
  scope: { retained_only: true }
  answers: *purged
  want: { file: aGVsbG8= }
- name: a run of what is retained
  method: report
  scope: { retained_only: true }
  answers: *purged
  want: { file: aGVsbG8= }
