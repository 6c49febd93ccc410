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
        "429": { $ref: "#/components/responses/TooManyRequests" }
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
        - $ref: "#/components/parameters/activity_type"
        - $ref: "#/components/parameters/activity_group"
        - $ref: "#/components/parameters/activity_status"
        - $ref: "#/components/parameters/outcome"
        - $ref: "#/components/parameters/error_code"
        - $ref: "#/components/parameters/entity_type"
        - $ref: "#/components/parameters/entity_id"
        - $ref: "#/components/parameters/actor_id"
        - $ref: "#/components/parameters/actor_type"
        - $ref: "#/components/parameters/actor_role"
        - $ref: "#/components/parameters/correlation_id"
        - $ref: "#/components/parameters/flow_type"
        - $ref: "#/components/parameters/session_id"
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
        "429": { $ref: "#/components/responses/TooManyRequests" }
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
        "429": { $ref: "#/components/responses/TooManyRequests" }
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
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/entities:
    get:
      operationId: listEntities
      summary: Read the distinct entities that have an event in scope
      description: |
        Scope, permissions and paging are those of `/v1/events`. An entity is a pair of `entity.type` and
        `entity.id`, and stands where its first event in scope stands in the order of `sort`. So the
        default order is the latest activity first. Its figures cover its events in scope.
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/activity_type"
        - $ref: "#/components/parameters/activity_group"
        - $ref: "#/components/parameters/activity_status"
        - $ref: "#/components/parameters/outcome"
        - $ref: "#/components/parameters/error_code"
        - $ref: "#/components/parameters/entity_type"
        - $ref: "#/components/parameters/entity_id"
        - $ref: "#/components/parameters/actor_id"
        - $ref: "#/components/parameters/actor_type"
        - $ref: "#/components/parameters/actor_role"
        - $ref: "#/components/parameters/correlation_id"
        - $ref: "#/components/parameters/flow_type"
        - $ref: "#/components/parameters/session_id"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
        - $ref: "#/components/parameters/after_seq"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
        - name: unrecovered
          in: query
          description: |
            Keeps the entities with a failure in scope and no later success of that `activity_type`, in
            scope or not. They are ordered by their failures in scope. A key may not be pinned to anything
            but `entity_type` and `entity_id`.
          schema: { type: boolean, default: false }
        - name: fields
          in: query
          description: Comma-separated properties of an item, `standard` (the default ones) or `all`. `type`, `id` and `sort_key` always come.
          schema: { type: string }
      responses:
        "200":
          description: One page of the walk.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EntityPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/entities:batchGet:
    post:
      operationId: batchGetEntities
      summary: Read the latest event and the state of up to 500 entities
      description: |
        Entities come in the order of the request, a repeated one once. One with no event before `to` is
        missing. A key may not be pinned to anything but `entity_type` and `entity_id`. An answer above
        32 MiB is a 413: ask for fewer.
      parameters:
        - $ref: "#/components/parameters/log"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/EntityBatchRequest" }
      responses:
        "200":
          description: Each entity is in `items` or in `missing`.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EntityBatch" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/flows:
    get:
      operationId: listFlows
      summary: Read the distinct flows that have an event in scope
      description: |
        Scope, permissions and paging are those of `/v1/events`. A flow is the events with one
        `parent_flow.correlation_id`, and stands where its first event in scope stands in the order of
        `sort`. Its figures, and the filters on them, cover the whole flow as of the snapshot, so a
        pinned key may only ask for `fields=correlation_id`, or count with `limit=0`.
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/activity_type"
        - $ref: "#/components/parameters/activity_group"
        - $ref: "#/components/parameters/activity_status"
        - $ref: "#/components/parameters/outcome"
        - $ref: "#/components/parameters/error_code"
        - $ref: "#/components/parameters/entity_type"
        - $ref: "#/components/parameters/entity_id"
        - $ref: "#/components/parameters/actor_id"
        - $ref: "#/components/parameters/actor_type"
        - $ref: "#/components/parameters/actor_role"
        - $ref: "#/components/parameters/correlation_id"
        - $ref: "#/components/parameters/flow_type"
        - $ref: "#/components/parameters/session_id"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
        - $ref: "#/components/parameters/after_seq"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
        - $ref: "#/components/parameters/final_step"
        - name: flow_status
          in: query
          description: Keeps the flows with one of these statuses.
          schema: { type: array, items: { $ref: "#/components/schemas/FlowStatus" } }
        - name: type
          in: query
          description: Keeps the flows whose own `type` is one of these. `flow_type` also finds those that start such a flow.
          schema: { $ref: "#/components/schemas/Filter" }
        - name: last_step
          in: query
          description: Keeps the flows whose `last_step` is one of these.
          schema: { $ref: "#/components/schemas/Filter" }
        - name: idle_since
          in: query
          description: Keeps the flows with no event at or after this time, given in the forms of `from`, such as `-2h`.
          schema: { type: string }
        - name: fields
          in: query
          description: Comma-separated properties of an item, `standard` (the default ones) or `all`. `correlation_id` and `sort_key` always come.
          schema: { type: string, default: all }
      responses:
        "200":
          description: One page of the walk.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FlowPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/flows:tree:
    get:
      operationId: getFlowTree
      summary: Read a flow and the flows that it started
      description: |
        Follows each event's `parent_flow` to its `target_flow`. A flow comes once, however many links lead
        to it. A tree of more than 1,000 flows, 10,000 events or 32 MiB is a 413, and a flow that no event names is
        a 404. Needs `read`, and a key with no pin.
      parameters:
        - { name: correlation_id, in: query, required: true, schema: { type: string, minLength: 1 } }
        - $ref: "#/components/parameters/final_step"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
      responses:
        "200":
          description: The whole tree.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FlowTree" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/stats/events:
    get:
      operationId: getEventStats
      summary: Count events by time and group
      description: |
        Scope and permissions are those of `/v1/events`. Each event in scope is in exactly one bucket, and
        a bucket with no event is left out. More than 10,000 buckets is a 400.
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/activity_type"
        - $ref: "#/components/parameters/activity_group"
        - $ref: "#/components/parameters/activity_status"
        - $ref: "#/components/parameters/outcome"
        - $ref: "#/components/parameters/error_code"
        - $ref: "#/components/parameters/entity_type"
        - $ref: "#/components/parameters/entity_id"
        - $ref: "#/components/parameters/actor_id"
        - $ref: "#/components/parameters/actor_type"
        - $ref: "#/components/parameters/actor_role"
        - $ref: "#/components/parameters/correlation_id"
        - $ref: "#/components/parameters/flow_type"
        - $ref: "#/components/parameters/session_id"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
        - name: interval
          in: query
          description: The unit of the calendar in `timezone` that a bucket covers.
          schema: { type: string, enum: [none, minute, hour, day, month], default: none }
        - name: group_by
          in: query
          description: |
            The name of any filter but `session_id`, such as `error_code` or `metadata.KEY`. `correlation_id`
            and `flow_type` group by the parent flow or, where it has none, by the target flow.
          schema: { type: string }
        - name: top
          in: query
          description: |
            With `group_by`, keeps the groups with the most events in the whole scope, ties in the order of
            their names, and puts the others in buckets marked `rest`.
          schema: { type: integer, minimum: 1, maximum: 1000 }
      responses:
        "200":
          description: Every bucket.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventStats" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/stats/flows:
    get:
      operationId: getFlowStats
      summary: Completion, durations and steps of each flow type
      description: |
        Covers the flows that `/v1/flows` lists for the same scope, each of them whole, so it needs a key
        with no pin. More than 10,000 flow types and steps is a 400.
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/activity_type"
        - $ref: "#/components/parameters/activity_group"
        - $ref: "#/components/parameters/activity_status"
        - $ref: "#/components/parameters/outcome"
        - $ref: "#/components/parameters/error_code"
        - $ref: "#/components/parameters/entity_type"
        - $ref: "#/components/parameters/entity_id"
        - $ref: "#/components/parameters/actor_id"
        - $ref: "#/components/parameters/actor_type"
        - $ref: "#/components/parameters/actor_role"
        - $ref: "#/components/parameters/correlation_id"
        - $ref: "#/components/parameters/flow_type"
        - $ref: "#/components/parameters/session_id"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
        - $ref: "#/components/parameters/final_step"
      responses:
        "200":
          description: Every flow type.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FlowStats" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/tokens:
    post:
      operationId: createToken
      summary: Make a short-lived, read-only token for a browser
      description: |
        The token is used like a key. It has only `read`, and both the key's pin and the one asked for. It
        ends when it expires or when the key is revoked. Needs a key with `read`; a token cannot make another.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/TokenRequest" }
      responses:
        "200":
          description: The token.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Token" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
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
      summary: Whether the server would store an event now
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
    activity_type: { name: activity_type, in: query, schema: { $ref: "#/components/schemas/Filter" } }
    activity_group: { name: activity_group, in: query, schema: { $ref: "#/components/schemas/Filter" } }
    activity_status: { name: activity_status, in: query, schema: { $ref: "#/components/schemas/Filter" } }
    outcome:
      name: outcome
      in: query
      schema: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Outcome" } }
    error_code: { name: error_code, in: query, schema: { $ref: "#/components/schemas/Filter" } }
    entity_type: { name: entity_type, in: query, schema: { $ref: "#/components/schemas/Filter" } }
    entity_id: { name: entity_id, in: query, schema: { $ref: "#/components/schemas/Filter" } }
    actor_id: { name: actor_id, in: query, schema: { $ref: "#/components/schemas/Filter" } }
    actor_type: { name: actor_type, in: query, schema: { $ref: "#/components/schemas/Filter" } }
    actor_role: { name: actor_role, in: query, schema: { $ref: "#/components/schemas/Filter" } }
    correlation_id:
      name: correlation_id
      in: query
      description: Matches the parent or the target flow.
      schema: { $ref: "#/components/schemas/Filter" }
    flow_type:
      name: flow_type
      in: query
      description: Matches the parent or the target flow.
      schema: { $ref: "#/components/schemas/Filter" }
    session_id:
      name: session_id
      in: query
      description: |
        Matches `actor.context.session_id`. It needs the `restricted` permission, and the read is recorded in
        the system log, without the value.
      schema: { $ref: "#/components/schemas/Filter" }
    final_step:
      name: final_step
      in: query
      description: An `activity_type` whose success completes a flow. Repeat it for several.
      schema: { $ref: "#/components/schemas/Filter" }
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
      description: |
        Gives what is retained, with `purged: true`, where a purge would otherwise make the answer a 410: one that
        overlaps the scope through `from`, `after_seq`, or an `as_of` or `fingerprint` from before it. A purge during
        a walk, of events that the walk has yet to read, is a 410 all the same.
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
      description: |
        Nothing was changed. `id_conflict`: an id is already in use with other values. `not_ready`: the run has not
        succeeded. `legal_hold`: a hold forbids it. `conflict`: the thing's state forbids it.
      content: *problem
    Gone:
      description: |
        `log_rewound`: the snapshot no longer exists; start a new read. `purged`: events in the scope have been
        purged. `expired`: the result is no longer kept.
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
    TooManyRequests:
      description: "`too_many_requests`: the tenant has its share of the server in use. Nothing was done; try again."
      headers: &retry
        Retry-After:
          required: true
          schema: { type: integer }
      content: *problem
    Internal:
      description: "`incomplete_read`: the walk did not add up to its total. `internal`: see the server's log."
      content: *problem
    Unavailable:
      description: "`unavailable` or `storage_full`: try again. A write may or may not be stored; resend it with the same ids."
      headers: *retry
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
        erased:
          type: array
          description: The restricted fields that were asked for and whose values an erasure has destroyed.
          maxItems: 5
          items: { type: string }
    Appended:
      type: object
      additionalProperties: false
      description: A server always gives `as_of` and `fingerprint`. An agent gives neither, as no log has the events yet.
      required: [accepted, duplicates, ids]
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
        <<: &envelope
          next_cursor: { type: string, nullable: true, description: Null exactly when nothing is left. }
          total_in_scope:
            type: integer
            format: int64
            description: The exact number of items in the whole walk, the same on every page.
          as_of: { type: integer, format: int64 }
          fingerprint: { type: string, description: Identifies the log up to `as_of`. }
          purged: &purged { type: boolean, description: True when a purge overlaps the scope. The answer then has only what is retained. }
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
        purged: { type: boolean, description: True when an id is missing and the log has been purged. }
    SortKey:
      type: object
      description: The event that gives an item its place in a list.
      additionalProperties: false
      required: [timestamp, id, seq]
      properties:
        timestamp: { type: string, format: date-time }
        id: { type: string, format: uuid }
        seq: { type: integer, format: int64 }
    EntityKey:
      type: object
      additionalProperties: false
      required: [type, id]
      properties:
        type: { type: string, description: Empty for an entity that has none. }
        id: { type: string }
    EntitySummary:
      type: object
      description: An entity, with figures that cover its events in scope.
      additionalProperties: false
      required: [type, id, sort_key]
      properties:
        type: { type: string, description: Empty for an entity that has none. }
        id: { type: string }
        sort_key: { $ref: "#/components/schemas/SortKey" }
        first_timestamp: { type: string, format: date-time }
        last_timestamp: { type: string, format: date-time }
        event_count: { type: integer, format: int64 }
        failure_count: { type: integer, format: int64 }
        last_event_id: { type: string, format: uuid, description: "By `timestamp`, then `seq`." }
    EntityPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/EntitySummary" } }
        <<: *envelope
    EntityBatchRequest:
      type: object
      additionalProperties: false
      required: [ids]
      properties:
        ids: { type: array, maxItems: 500, items: { $ref: "#/components/schemas/EntityKey" } }
        to: { type: string, description: "Only events before this time count. It takes the forms of the list's `to`, in UTC." }
        as_of: { type: integer, format: int64, minimum: 0 }
        fingerprint: { type: string, description: The one that came with `as_of`. }
        retained_only: { type: boolean, description: As the list's `retained_only`. }
        fields:
          type: array
          description: As the `fields` of `/v1/events`, where `state` is another name for `entity.after_value`.
          items: { type: string }
    EntityState:
      type: object
      description: |
        `event` is the entity's latest, by `timestamp` and then `seq`. If `fields` has `entity.after_value`,
        which is restricted, `state_event_id` is the latest event with a before or an after value, and `state`
        is its after value. So a deleted entity has no `state`.
      additionalProperties: false
      required: [type, id, event]
      properties:
        type: { type: string }
        id: { type: string }
        event: { $ref: "#/components/schemas/Event" }
        state: { $ref: "#/components/schemas/AnyJSON" }
        state_event_id: { type: string, format: uuid }
        state_erased: { type: boolean, description: True in place of a `state` that an erasure has destroyed. }
    EntityBatch:
      type: object
      additionalProperties: false
      required: [items, missing, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 500, items: { $ref: "#/components/schemas/EntityState" } }
        missing: { type: array, maxItems: 500, items: { $ref: "#/components/schemas/EntityKey" } }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: *purged
    FlowStatus:
      type: string
      description: |
        `completed`: a `final_step` has succeeded or, where none is given, the flow's outcome is `success`.
        `failed`: it is not completed, and its outcome is `failure`. `unfinished`: any other.
      enum: [completed, failed, unfinished]
    FlowSummary:
      type: object
      description: |
        A flow, with figures that cover all of its events. Those are ordered by `activity_sequence` (absent
        first), then `timestamp`, then `seq`, and a step is the events with one `activity_sequence` and
        `activity_type`. `outcome` is the last event's, except that `pending` gives way to the latest success
        or failure of the same step.
      additionalProperties: false
      required: [correlation_id, sort_key]
      properties:
        sort_key: { $ref: "#/components/schemas/SortKey" }
        <<: &flowFigures
          correlation_id: { type: string }
          type: { type: string, description: The `parent_flow.type` of its earliest event that has one. }
          start: { type: string, format: date-time, description: The earliest timestamp. }
          last_timestamp: { type: string, format: date-time }
          duration_us: { type: integer, format: int64, description: Microseconds from `start` to `last_timestamp`. }
          event_count: { type: integer, format: int64 }
          last_step: { type: string, description: Its `activity_type`. }
          failed_steps:
            type: array
            description: |
              Each `activity_type` that has failed, even if it succeeded later, in the order of the steps. A flow
              with more is a 413, unless `fields` leaves this out.
            maxItems: 10000
            items: { type: string }
          outcome: { $ref: "#/components/schemas/Outcome" }
          status: { $ref: "#/components/schemas/FlowStatus" }
    FlowPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/FlowSummary" } }
        <<: *envelope
    FlowNode:
      type: object
      description: A flow of a tree. One that is only a target has no events, the `type` that its link gives, and no other figure.
      additionalProperties: false
      required: [correlation_id, event_count, depth, events]
      properties:
        <<: *flowFigures
        depth: { type: integer, description: "Links from the root, by the shortest way." }
        parent: { type: string, description: The flow through which it was first reached. The root has none. }
        events:
          type: array
          description: |
            In the order of the steps, with `activity_type`, `activity_status`, `activity_sequence`, `outcome`,
            `error_code`, `actor.id`, and the type and id of the entity and the target flow.
          maxItems: 10000
          items: { $ref: "#/components/schemas/Event" }
    FlowTree:
      type: object
      additionalProperties: false
      required: [flows, as_of, fingerprint]
      properties:
        flows:
          type: array
          description: Breadth first from the root.
          maxItems: 1000
          items: { $ref: "#/components/schemas/FlowNode" }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: *purged
    OutcomeCounts:
      type: object
      additionalProperties: false
      required: [success, failure, pending, unknown]
      properties:
        success: { type: integer, format: int64 }
        failure: { type: integer, format: int64 }
        pending: { type: integer, format: int64 }
        unknown: { type: integer, format: int64 }
    Bucket:
      type: object
      additionalProperties: false
      required: [count, outcomes]
      properties:
        start: { type: string, format: date-time, description: With `interval`. It may lie before `from`. }
        end: { type: string, format: date-time, description: "With `interval`, exclusive. It may lie after `to`." }
        group: { type: string, description: "With `group_by`. Empty for events that have no value, and for the rest." }
        rest: { type: boolean, description: True for the groups that are not among the `top`. }
        count: { type: integer, format: int64 }
        outcomes: { $ref: "#/components/schemas/OutcomeCounts" }
    EventStats:
      type: object
      additionalProperties: false
      required: [buckets, total_in_scope, as_of, fingerprint]
      properties:
        buckets:
          type: array
          description: Oldest first, then largest first, then by group, with the rest last.
          maxItems: 10000
          items: { $ref: "#/components/schemas/Bucket" }
        total_in_scope: { type: integer, format: int64, description: The sum of the buckets. }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: *purged
    Durations:
      type: object
      description: Microseconds. Percentiles are by nearest rank, rounded down to three significant digits.
      additionalProperties: false
      required: [p50, p90, p99, max]
      properties:
        p50: { type: integer, format: int64 }
        p90: { type: integer, format: int64 }
        p99: { type: integer, format: int64 }
        max: { type: integer, format: int64 }
    StepStats:
      type: object
      description: '`duration_us` is the time to each of its events from the one before it in time, so a flow''s first has none.'
      additionalProperties: false
      required: [activity_type, count, outcomes, failure_rate, stalled]
      properties:
        activity_type: { type: string }
        count: { type: integer, format: int64, description: Its events. }
        outcomes: { $ref: "#/components/schemas/OutcomeCounts" }
        failure_rate: { type: number, format: double, description: "Failures over `count`, from 0 to 1." }
        stalled: { type: integer, format: int64, description: Unfinished flows whose last step it is. }
        duration_us: { $ref: "#/components/schemas/Durations" }
    FlowTypeStats:
      type: object
      description: "`duration_us` covers the completed flows, and is absent if there is none."
      additionalProperties: false
      required: [type, count, completed, failed, unfinished, completion_rate, steps]
      properties:
        type: { type: string, description: Empty for flows that have none. }
        count: { type: integer, format: int64, description: Its flows. }
        completed: { type: integer, format: int64 }
        failed: { type: integer, format: int64 }
        unfinished: { type: integer, format: int64 }
        completion_rate: { type: number, format: double, description: "`completed` over `count`, from 0 to 1." }
        duration_us: { $ref: "#/components/schemas/Durations" }
        steps:
          type: array
          description: By their lowest `activity_sequence`, then by name.
          maxItems: 10000
          items: { $ref: "#/components/schemas/StepStats" }
    FlowStats:
      type: object
      additionalProperties: false
      required: [flow_types, total_in_scope, as_of, fingerprint]
      properties:
        flow_types: { type: array, description: By name., maxItems: 10000, items: { $ref: "#/components/schemas/FlowTypeStats" } }
        total_in_scope: { type: integer, format: int64, description: The number of flows. }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: *purged
    Pin:
      type: object
      description: Filters by name, such as `metadata.partner_id`. A read must give each, with no other value.
      additionalProperties: { $ref: "#/components/schemas/Filter" }
    TokenRequest:
      type: object
      description: An empty `pin` asks for all that the key may read.
      additionalProperties: false
      required: [pin]
      properties:
        pin: { $ref: "#/components/schemas/Pin" }
        expires_in: { type: integer, minimum: 1, maximum: 3600, default: 900, description: Seconds. }
    Token:
      type: object
      additionalProperties: false
      required: [token, expires_at, pin]
      properties:
        token: { type: string }
        expires_at: { type: string, format: date-time }
        pin: { $ref: "#/components/schemas/Pin" }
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
