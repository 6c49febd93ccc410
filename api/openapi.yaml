openapi: 3.0.3
info:
  title: auditapi
  version: "1"
  description: |
    An audit-event store on which a read is provably whole or fails loudly.

    A list is a walk over a fixed snapshot. Send each page's `next_cursor` back as `cursor`, with the same
    scope and sort, until it is null. The server gives null only when the items that it has delivered
    equal `total_in_scope`.
security:
  - key: []
paths:
  /v1/events:
    post:
      operationId: appendEvents
      summary: Store events
      description: |
        Stores all of the events or none, and answers once they are durable. An event whose `id` is
        already stored with the same values counts as a duplicate. Needs the `write` permission.

        The body may be gzipped (`Content-Encoding: gzip`). Limits: 10,000 events and 32 MiB a request,
        1 MiB an event.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/NewEvent"
                - type: array
                  maxItems: 10000
                  items: { $ref: "#/components/schemas/NewEvent" }
          application/x-ndjson:
            schema: { type: string, format: binary, description: One event a line. }
      responses:
        "200":
          description: Every event is durable.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Appended" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: listEvents
      summary: Read events, a page at a time
      description: |
        Needs `read`, or `admin` for `log=system`. Restricted fields also need `restricted`, and the read
        is recorded in the system log before it is answered.

        Filters match exactly. Repeat one, up to 200 times, for "any of"; a comma is part of the value.
        `metadata.KEY=VALUE` filters on any metadata key in the same way. An unknown, empty or malformed
        parameter is a 400.
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/timezone"
        - { name: activity_type, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: activity_group, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: activity_status, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - name: outcome
          in: query
          schema: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Outcome" } }
        - { name: error_code, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: entity_type, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: entity_id, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: actor_id, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: actor_type, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: actor_role, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - name: correlation_id
          in: query
          description: Matches the parent or the target flow.
          schema: { $ref: "#/components/schemas/Filter" }
        - name: flow_type
          in: query
          description: Matches the parent or the target flow.
          schema: { $ref: "#/components/schemas/Filter" }
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/after_seq"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/log"
      responses:
        "200":
          description: One page of the walk.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/events/{id}:
    get:
      operationId: getEvent
      summary: Read one event
      description: Permissions are those of the list. An event outside the key's tenant or pin is a 404.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/log"
      responses:
        "200":
          description: The event.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Event" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/events:batchGet:
    post:
      operationId: batchGetEvents
      summary: Read up to 500 events by id
      description: |
        Permissions are those of the list. Events come in the order of the request, a repeated id once.
        An event outside the key's tenant or pin is missing. An answer above 32 MiB is a 413: ask for
        fewer ids.
      parameters:
        - $ref: "#/components/parameters/log"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/BatchGetRequest" }
      responses:
        "200":
          description: Each id is in `items` or in `missing`.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventBatch" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process is up
      security: []
      responses:
        "200": { $ref: "#/components/responses/OK" }
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether the database answers, with the schema that this server needs
      security: []
      responses:
        "200": { $ref: "#/components/responses/OK" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /openapi.yaml:
    get:
      operationId: getSpec
      summary: This document
      security: []
      responses:
        "200":
          description: The OpenAPI document.
          content:
            application/yaml:
              schema: { type: object }
components:
  securitySchemes:
    key: { type: http, scheme: bearer }
  parameters:
    from:
      name: from
      in: query
      description: |
        The earliest `timestamp`, inclusive: RFC 3339, a date, `today`, `yesterday`, or a time before now
        such as `-30d` (units `s`, `m`, `h`, `d`, `w`). The first page resolves it for the whole walk.
      schema: { type: string }
    to:
      name: to
      in: query
      description: The end of the range, exclusive, in the forms of `from`.
      schema: { type: string }
    timezone:
      name: timezone
      in: query
      description: The IANA zone of dates, `today` and `yesterday`.
      schema: { type: string, default: UTC }
    as_of:
      name: as_of
      in: query
      description: Pins the snapshot to the events with `seq` up to this. Beyond the log's head it is a 400.
      schema: { type: integer, format: int64, minimum: 0 }
    after_seq:
      name: after_seq
      in: query
      description: With `sort=seq`, only events above this `seq`. Pass the last walk's `as_of` to follow the log.
      schema: { type: integer, format: int64, minimum: 0 }
    fingerprint:
      name: fingerprint
      in: query
      description: |
        The fingerprint that came with `as_of` or, where there is no `as_of`, with `after_seq`. The answer
        is 410 unless the log is still the same up to there.
      schema: { type: string }
    retained_only:
      name: retained_only
      in: query
      description: Accepts a scope that a purge has overlapped.
      schema: { type: boolean, default: false }
    sort:
      name: sort
      in: query
      description: Ties on `timestamp` break on `id`, in the same direction.
      schema: { type: string, enum: [-timestamp, timestamp, seq], default: -timestamp }
    limit:
      name: limit
      in: query
      description: The page size, which may change during a walk. `0` gives the count alone.
      schema: { type: integer, minimum: 0, maximum: 200, default: 50 }
    cursor:
      name: cursor
      in: query
      description: The last page's `next_cursor`, sent with the same scope and sort as the first page.
      schema: { type: string }
    include_total:
      name: include_total
      in: query
      description: "`false` skips the count and omits `total_in_scope`. Such a read claims no completeness."
      schema: { type: boolean, default: true }
    fields:
      name: fields
      in: query
      description: |
        Comma-separated paths such as `entity.id` or `metadata.KEY`, or `standard` (all but the restricted
        fields) and `restricted`. `entity` alone means its standard parts. `id`, `seq` and `timestamp`
        always come.
      schema: { type: string, default: standard }
    log:
      name: log
      in: query
      schema: { type: string, enum: [events, system], default: events }
  responses:
    OK:
      description: Yes.
      content:
        text/plain:
          schema: { type: string }
    BadRequest:
      description: "`invalid_parameter` or `invalid_cursor`."
      content: &problem
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Unauthorized:
      description: "`unauthorized`: no valid key."
      content: *problem
    Forbidden:
      description: "`forbidden`: the key lacks a permission. `outside_pin`: the request leaves the key's pin."
      content: *problem
    NotFound:
      description: "`not_found`."
      content: *problem
    Conflict:
      description: "`id_conflict`: an id is already in use with other values. Nothing was stored."
      content: *problem
    Gone:
      description: "`log_rewound`: the snapshot no longer exists. Start a new read."
      content: *problem
    TooLarge:
      description: "`too_large`."
      content: *problem
    NotJSON:
      description: "`unsupported_media_type`."
      content: *problem
    InvalidBody:
      description: "`invalid_body`, with each bad item in `errors`. Nothing was stored."
      content: *problem
    Internal:
      description: "`incomplete_read`: the walk did not add up to its total. `internal`: see the server's log."
      content: *problem
    Unavailable:
      description: "`unavailable`: try again. A write may or may not be stored; resend it with the same ids."
      headers:
        Retry-After:
          required: true
          schema: { type: integer }
      content: *problem
  schemas:
    Filter:
      type: array
      maxItems: 200
      items: { type: string, minLength: 1 }
    Outcome:
      type: string
      enum: [success, failure, pending, unknown]
    AnyJSON:
      description: Any JSON value. It comes back with the tokens that were sent.
      x-go-type: json.RawMessage
      x-go-type-skip-optional-pointer: true
    Flow:
      type: object
      additionalProperties: false
      properties:
        type: { type: string }
        group: { type: string }
        correlation_id: { type: string }
    Entity:
      type: object
      description: "`before_value` and `after_value` are restricted."
      additionalProperties: false
      properties:
        type: { type: string }
        id: { type: string }
        before_value: { $ref: "#/components/schemas/AnyJSON" }
        after_value: { $ref: "#/components/schemas/AnyJSON" }
    Actor:
      type: object
      description: "`name` and `context` are restricted."
      additionalProperties: false
      properties:
        id: { type: string }
        id_type: { type: string }
        actor_type: { type: string }
        role: { type: string }
        name: { type: string }
        context: { $ref: "#/components/schemas/AnyJSON" }
    NewEvent:
      type: object
      description: An event as its producer sends it. Absent and null mean the same. `raw` is restricted.
      additionalProperties: false
      required: [timestamp, activity_type]
      properties:
        <<: &eventProperties
          id: { type: string, format: uuid }
          timestamp: { type: string, format: date-time }
          activity_id: { type: string }
          activity_type: { type: string }
          activity_group: { type: string }
          activity_status: { type: string }
          activity_sequence: { type: integer, format: int64 }
          outcome: { $ref: "#/components/schemas/Outcome" }
          error_code: { type: string }
          parent_flow: { $ref: "#/components/schemas/Flow" }
          target_flow: { $ref: "#/components/schemas/Flow" }
          entity: { $ref: "#/components/schemas/Entity" }
          actor: { $ref: "#/components/schemas/Actor" }
          context: { $ref: "#/components/schemas/AnyJSON" }
          metadata: { type: object, additionalProperties: { type: string } }
          raw: { $ref: "#/components/schemas/AnyJSON" }
    Event:
      type: object
      description: A stored event, with the fields that were asked for.
      additionalProperties: false
      required: [id, timestamp, seq]
      properties:
        <<: *eventProperties
        seq: { type: integer, format: int64, minimum: 1 }
        received_at: { type: string, format: date-time }
    Appended:
      type: object
      additionalProperties: false
      required: [accepted, duplicates, ids, as_of, fingerprint]
      properties:
        accepted: { type: integer, description: Events that this request stored. }
        duplicates: { type: integer, description: Events that were already stored. }
        ids:
          type: array
          description: Each event's id, in the order of the request.
          maxItems: 10000
          items: { type: string, format: uuid }
        as_of: { type: integer, format: int64, description: A snapshot that holds all of them. }
        fingerprint: { type: string }
    EventPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items:
          type: array
          description: May stop short of `limit` at 8 MiB.
          maxItems: 200
          items: { $ref: "#/components/schemas/Event" }
        next_cursor: { type: string, nullable: true, description: Null exactly when nothing is left. }
        total_in_scope:
          type: integer
          format: int64
          description: The exact number of items in the whole walk, the same on every page.
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string, description: Identifies the log up to `as_of`. }
        purged: { type: boolean, description: True when a purge has removed events from the scope. }
    BatchGetRequest:
      type: object
      additionalProperties: false
      required: [ids]
      properties:
        ids: { type: array, maxItems: 500, items: { type: string, format: uuid } }
        fields: { type: array, items: { type: string }, description: As the list's `fields`. }
    EventBatch:
      type: object
      additionalProperties: false
      required: [items, missing]
      properties:
        items: { type: array, maxItems: 500, items: { $ref: "#/components/schemas/Event" } }
        missing: { type: array, maxItems: 500, items: { type: string, format: uuid } }
    Problem:
      type: object
      additionalProperties: false
      required: [status, title, code, detail]
      properties:
        status: { type: integer }
        title: { type: string }
        code: { type: string, description: Stable; programs may depend on it. }
        detail: { type: string, description: Names the cause and says what to do. }
        errors:
          type: array
          description: The items of the body that are at fault.
          maxItems: 10000
          items: { $ref: "#/components/schemas/ItemError" }
    ItemError:
      type: object
      additionalProperties: false
      required: [index, detail]
      properties:
        index: { type: integer, description: "The item's place in the request, from 0." }
        field: { type: string }
        detail: { type: string }
