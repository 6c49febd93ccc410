openapi: 3.0.3
info:
  title: auditapi
  version: "1"
  description: |
    An audit-event store on which a read is provably whole or fails loudly.

    A list is a walk over a fixed snapshot. Send each page's `next_cursor` back as `cursor`, with the same
    scope and sort, until it is null. The server gives null only when the items that it has delivered
    equal `total_in_scope`.

    The examples take the server from `$AUDITAPI_URL` and a key from `$AUDITAPI_KEY`. A variable such as
    `$EVENT` stands for the id of such a resource.
servers:
  - url: /
    description: The server that gave this document.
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
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/events" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"timestamp": "2026-03-04T09:30:00Z", "activity_type": "PRICE_CHANGED", "entity": {"type": "Vehicle", "id": "V-1"}}'
      parameters:
        - name: Auditapi-Site-Token
          in: header
          description: Sent by `auditapi agent`. The events get the site that has this `token` as their `writer.site`.
          schema: { type: string, minLength: 26, maxLength: 128 }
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
        An unknown, empty or malformed parameter is a 400.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/events?outcome=failure&metadata.partner_id=p-1&from=-30d" -H "Authorization: Bearer $AUDITAPI_KEY"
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
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/metadata"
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
  /v1/events:import:
    post:
      operationId: importEvents
      summary: Store the records of another system
      description: |
        Reads the body as `auditapi import` reads a file, with the same formats and the same ids, and stores all of
        its records or none. The parameters are the command's flags. The format is told from the body itself. With a
        `ce-specversion` header, the request is one CloudEvent in binary mode, and its body may have any type. Needs
        the `write` permission.

        The body may be gzipped (`Content-Encoding: gzip`). Limits: 32 MiB a body, and its events are bound as in
        `POST /v1/events`. A refusal names the first bad record and its line.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/events:import" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"specversion": "1.0", "id": "1", "source": "/shop", "type": "order.paid", "subject": "orders/7"}'
      parameters:
        - name: format
          in: query
          description: A format such as `cloudtrail` or `csv`. By default each record is recognised by its content.
          schema: { type: string }
        - name: map
          in: query
          description: "`FIELD=PATH`: takes a field, `metadata.KEY` or `context.KEY` from a column or a dotted path."
          schema: { type: array, minItems: 1, maxItems: 100, items: { type: string } }
        - name: mapping
          in: query
          description: The text of a mapping file, of up to 8 KiB, which declares formats of your own.
          schema: { type: string }
        - name: timezone
          in: query
          description: The zone of times that name none, as an IANA name or an offset. Without it they are refused.
          schema: { type: string }
        - name: date_order
          in: query
          description: How to read `01/02/2026`.
          schema: { type: string, enum: [dmy, mdy] }
        - name: default_time
          in: query
          description: The time of records that may have none, such as CloudEvents. By default it is that of the request.
          schema: { type: string }
        - name: columns
          in: query
          description: The comma-separated names of the columns of a table that has no header.
          schema: { type: string }
        - name: quotes
          in: query
          description: What a quote at the start of a cell is, where that is in doubt.
          schema: { type: string, enum: [csv, literal] }
        - name: encoding
          in: query
          description: For text that is not UTF-8 and has no byte-order mark, such as `windows-1252`.
          schema: { type: string }
        - name: ids
          in: query
          description: With `false` the answer has no `ids`, for a sender such as Fluent Bit that takes a long answer for a failure.
          schema: { type: boolean, default: true }
        - name: timeout
          in: query
          description: How long the sender will wait, which the API server of Kubernetes adds to every request. It changes nothing here.
          schema: { type: string }
      requestBody:
        content:
          application/json:
            schema: { description: "A record, an array of records, or an envelope around them." }
          application/x-ndjson:
            schema: { type: string, format: binary, description: One record a line. }
          application/cloudevents+json:
            schema: { type: object, additionalProperties: true }
          application/cloudevents-batch+json:
            schema: { type: array, items: { type: object, additionalProperties: true } }
          text/csv:
            schema: { type: string, format: binary }
          text/tab-separated-values:
            schema: { type: string, format: binary }
          text/plain:
            schema: { type: string, format: binary }
      responses:
        "200":
          description: Every event is durable.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Imported" }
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
  /v1/events/{id}:
    get:
      operationId: getEvent
      summary: Read one event
      description: Permissions are those of the list. An event outside the key's tenant or pin is a 404.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/events/$EVENT?fields=standard,restricted" -H "Authorization: Bearer $AUDITAPI_KEY"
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
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/events:batchGet" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"ids": ["'$EVENT'"], "fields": ["entity.id", "outcome"]}'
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
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/entities?entity_type=Vehicle&unrecovered=true" -H "Authorization: Bearer $AUDITAPI_KEY"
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
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/metadata"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
        - $ref: "#/components/parameters/after_seq"
        - name: sort
          in: query
          description: |
            An order of events, or a figure, with a `-` before it for the greatest first. The figure then comes
            with each item. Its ties break, in the same direction, on the `timestamp` and `seq` of `sort_key`,
            which is then the entity's latest event in scope.
          schema:
            type: string
            enum: [-timestamp, timestamp, seq, "-timestamp,-seq", "timestamp,seq",
              event_count, -event_count, failure_count, -failure_count, first_timestamp, -first_timestamp, last_timestamp, -last_timestamp]
            default: -timestamp
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
        - name: drifted
          in: query
          description: |
            Keeps the entities with an event in scope whose before value differs from the entity's previous after
            value, in scope or not, and gives each its `drift`. They are ordered by those events. It needs
            `restricted`, is recorded in the system log, and takes the pins that `unrecovered` does.
          schema: { type: boolean, default: false }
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
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/entities:batchGet" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"ids": [{"type": "Vehicle", "id": "V-1"}], "to": "today", "fields": ["state"]}'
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
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/flows?final_step=INVENTORY_SAVED&flow_status=failed" -H "Authorization: Bearer $AUDITAPI_KEY"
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
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/metadata"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
        - $ref: "#/components/parameters/after_seq"
        - name: sort
          in: query
          description: |
            An order of events, or a figure, with a `-` before it for the greatest first. The figure then comes
            with each item. Its ties break, in the same direction, on the `timestamp` and `seq` of `sort_key`,
            which is then the flow's latest event, in scope or not.
          schema:
            type: string
            enum: [-timestamp, timestamp, seq, "-timestamp,-seq", "timestamp,seq",
              event_count, -event_count, failure_count, -failure_count, duration_us, -duration_us, start, -start, last_timestamp, -last_timestamp]
            default: -timestamp
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
        - $ref: "#/components/parameters/final_step"
        - name: flow_status
          in: query
          description: Keeps the flows with one of these statuses.
          schema: { type: array, minItems: 1, items: { $ref: "#/components/schemas/FlowStatus" } }
        - name: type
          in: query
          description: Keeps the flows whose own `type` is one of these. `flow_type` also finds those that start such a flow.
          schema: { $ref: "#/components/schemas/Filter" }
        - name: has_type
          in: query
          description: Keeps the flows that have a `type`, or with `false` those that have none.
          schema: { type: boolean }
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
        to it. A tree of more than 1,000 flows is a 413, and so is one of more than 10,000 events or 32 MiB
        unless `events` is false. A flow that no event names is a 404. Needs `read`, and a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/flows:tree?correlation_id=txn-1" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: correlation_id, in: query, required: true, schema: { type: string, minLength: 1 } }
        - name: events
          in: query
          description: With `false`, the flows come without their events, of which they may then have any number.
          schema: { type: boolean, default: true }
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
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/stats/events?outcome=failure&interval=day&group_by=error_code&top=5" -H "Authorization: Bearer $AUDITAPI_KEY"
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
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/metadata"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
        - name: interval
          in: query
          description: |
            The unit of the calendar in `timezone` that a bucket covers. A week starts on Monday. With `hour_of_day`
            and `day_of_week`, a bucket has a `slot` and covers every such hour or day.
          schema: { type: string, enum: [none, minute, hour, day, week, month, hour_of_day, day_of_week], default: none }
        - name: group_by
          in: query
          description: |
            Up to three paths, as in `filter`, such as `error_code`, `metadata.KEY` or `context.region`. A restricted one
            needs the `restricted` permission, and the read is recorded. `correlation_id` and `flow_type` group by the
            flow that the scope asks for, or else by the parent flow, or else by the target flow.
          schema: { type: array, minItems: 1, maxItems: 3, items: { type: string, minLength: 1 } }
        - name: top
          in: query
          description: |
            With `group_by`, keeps the groups that rank highest in the whole scope, ties in the order of their counts
            and then their names, and puts the others in buckets marked `rest`.
          schema: { type: integer, minimum: 1, maximum: 1000 }
        - name: rank
          in: query
          description: With `group_by`, what orders the groups. `failure_rate` is failures divided by count.
          schema: { type: string, enum: [count, failures, failure_rate], default: count }
        - name: measure
          in: query
          description: |
            `distinct(PATH)`, or one of `sum`, `avg`, `min`, `max`, `p50`, `p90` and `p99` of the numbers at a path, as in
            `sum(context.bytes)`. Repeat it for several. All are exact; `avg` has 15 digits or more, and percentiles are by nearest rank.
          schema: { type: array, minItems: 1, maxItems: 20, items: { type: string, minLength: 1 } }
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
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/stats/flows?from=-7d&final_step=INVENTORY_SAVED" -H "Authorization: Bearer $AUDITAPI_KEY"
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
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/metadata"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
        - $ref: "#/components/parameters/final_step"
        - name: idle_since
          in: query
          description: |
            An unfinished flow is `stalled` only if it has no event at or after this time, given in the forms of
            `from`, such as `-2h`. Without it, every unfinished flow is.
          schema: { type: string }
        - name: group_by
          in: query
          description: |
            A path, as in `/v1/stats/events`, by which each type is split. A flow is in the group of its earliest event in
            scope that has a value there. A restricted path needs the `restricted` permission, and the read is recorded.
          schema: { type: string, minLength: 1 }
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
  /v1/stats/changes:
    get:
      operationId: getChangeStats
      summary: What changed, and whether failures followed
      description: |
        For each path at which the before and after values of an event in scope differ. Values are compared
        decoded. It needs `restricted`, is recorded in the system log, and a key may not be pinned to anything
        but `entity_type` and `entity_id`. More than 10,000 paths is a 400.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/stats/changes?entity_type=Vehicle&from=-7d&window=30m" -H "Authorization: Bearer $AUDITAPI_KEY"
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
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/metadata"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/fingerprint"
        - $ref: "#/components/parameters/retained_only"
        - $ref: "#/components/parameters/log"
        - name: window
          in: query
          description: How far to look to each side of a change, as a whole number of `s`, `m`, `h`, `d` or `w`.
          schema: { type: string, default: 1h }
      responses:
        "200":
          description: Every changed path.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ChangeStats" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/tenants:
    post:
      operationId: createTenant
      summary: Make a tenant and its first key
      description: |
        Needs an operator key, which `auditapi keys create --operator` makes. The tenant's system log records which one.
        A name that is in use is a 409.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/tenants" -H "Authorization: Bearer $OPERATOR_KEY" \
              --json '{"name": "bakery", "can": ["write", "read", "admin"]}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/TenantRequest" }
      responses:
        "201":
          description: The tenant, with its first key.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Tenant" }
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
      operationId: listTenants
      summary: List tenants, oldest first
      description: Needs an operator key. That has no log, so `as_of` is always 0.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/tenants" -H "Authorization: Bearer $OPERATOR_KEY"
      parameters:
        - { name: name, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TenantPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/me:
    get:
      operationId: getCaller
      summary: Say who the caller is
      description: The tenant, permissions and pin of the key or token that is sent. Any of a tenant's may ask.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/me" -H "Authorization: Bearer $AUDITAPI_KEY"
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Caller" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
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
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/tokens" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"pin": {"metadata.partner_id": ["p-1"]}}'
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
  /v1/stats/health:
    get:
      operationId: getHealthHistory
      summary: Read the history of backlogs, and of ingest and delivery rates
      description: |
        Gives the health of the key's tenant, or of one of its remote sites, for each minute or hour of a range. An
        interval in which no server ran, or the site did not report, has no point. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/stats/health?from=-6h" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - name: from
          in: query
          description: The start, in the forms that lists of events take. By default it is a day before `to`. More than 400 days ago is a 400.
          schema: { type: string }
        - { name: to, in: query, description: "The end, exclusive. By default it is now.", schema: { type: string } }
        - $ref: "#/components/parameters/timezone"
        - name: interval
          in: query
          description: Minutes are kept for 8 days. The default is `minute` for up to a day of those, and otherwise `hour`.
          schema: { $ref: "#/components/schemas/HealthInterval" }
        - { name: site, in: query, description: The id of a remote site., schema: { type: string } }
      responses:
        "200":
          description: Every point of the range.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/HealthHistory" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/sites:
    get:
      operationId: listSites
      summary: List remote sites
      description: Each site that has reported, oldest first, as of its last report. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/sites" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: name, in: query, description: Such a list has no total., schema: { $ref: "#/components/schemas/Filter" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: One page of the walk.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SitePage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/sites/{id}:
    get:
      operationId: getSite
      summary: Read a remote site and its history
      description: Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/sites/$SITE" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The site.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SiteHistory" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: removeSite
      summary: Take a remote site off the list
      description: Its history goes too. If it reports again it is listed again, and goes on where it was. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X DELETE "$AUDITAPI_URL/v1/sites/$SITE" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "204": { description: It is no longer listed. }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/sites:report:
    post:
      operationId: reportSite
      summary: Report on a remote site
      description: |
        `auditapi agent` says how its spool stands, and learns how much of it the log has. Needs `write`.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/sites:report" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"token": "a-long-secret-of-this-spool", "name": "plant-7", "backlog": 0, "refused": 0}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SiteReport" }
      responses:
        "200":
          description: The report is stored. The position is `advance.to` only if the advance was taken.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SitePosition" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/erasures:
    post:
      operationId: createErasure
      summary: Destroy the restricted values of one actor or entity
      description: |
        Destroys every restricted value of the events that the log has of the actor or the entity, with their
        salts and session hashes and any stored report result that holds them. It cannot be undone. Events
        under a legal hold are kept, and counted. It is safe to repeat. With `dry_run` it only counts.
        Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/erasures" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"actor_id": "u-7"}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ErasureRequest" }
      responses:
        "200":
          description: The answer to a dry run. Nothing has been erased.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ErasurePreview" }
        "201":
          description: The erasure, which has finished.
          headers:
            Location: { required: true, schema: { type: string } }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Erasure" }
        "202":
          description: The erasure, which goes on in the background.
          headers:
            Location: { required: true, schema: { type: string } }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Erasure" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: listErasures
      summary: List erasures, oldest first
      description: A filter on `status`, which changes, gives no total. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/erasures?actor_id=u-7" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: actor_id, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: entity_type, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: entity_id, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: A page of erasures.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ErasurePage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/erasures/{id}:
    get:
      operationId: getErasure
      summary: How far an erasure is, and what it has kept
      description: Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/erasures/$ERASURE" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The erasure.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Erasure" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/keys:
    post:
      operationId: createKey
      summary: Make a key
      description: |
        The new key can have only permissions that the caller's has, takes on its pin, and expires no later. Needs a
        key with `admin`; a token cannot make one.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/keys" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"name": "monthly report", "can": ["read", "export"]}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/KeyRequest" }
      responses:
        "201":
          description: The key, whose `key` is never shown again.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Key" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: listKeys
      summary: List keys, oldest first
      description: |
        `state` is `active`, `expired` or `revoked`, and a filter on it gives no total. Needs a key with `admin` and
        no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/keys?state=active" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: created_by, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: state, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/KeyPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/keys/{id}:
    get:
      operationId: getKey
      summary: Get a key
      description: |
        Needs a key with `admin`. A key that reaches outside the caller's pin is not found.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/keys/$KEY_ID" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Key" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/keys/{id}:revoke:
    post:
      operationId: revokeKey
      summary: End a key and its tokens, on every server within five seconds
      description: |
        It is safe to repeat. With `heirs` it also ends the keys that descend from it, and the webhooks, alerts and
        unfinished report runs of them all. A report schedule stops with its key. The answer lists what has `ended` and
        what is `remaining`. Needs a key with `admin`. A key that reaches outside the caller's pin is not found.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/keys/${KEY_ID}:revoke" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"heirs": true}'
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Revocation" }
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Key" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/checkpoint:
    get:
      operationId: getCheckpoint
      summary: Sign the log as it is
      description: |
        A [C2SP checkpoint](https://c2sp.org/tlog-checkpoint): the log's origin, its size and the root of its Merkle
        tree, signed with Ed25519. It tells of no event, so any key that may read the log gets it, pinned or not. It
        stays provable whatever is purged later. An `as_of` inside a purged stretch is a 410, unless it was signed before.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/checkpoint" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/log"
      responses:
        "200":
          description: The signed note. Keep it where the database's owner cannot reach.
          content:
            text/plain:
              schema: { type: string }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/checkpoint/consistency:
    get:
      operationId: getConsistencyProof
      summary: Prove that the log has only grown since a checkpoint
      description: A log that is now shorter than `old_size` is a 410.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/checkpoint/consistency?old_size=1" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - name: old_size
          in: query
          required: true
          description: The size of the earlier checkpoint.
          schema: { type: integer, format: int64, minimum: 0 }
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/log"
      responses:
        "200":
          description: A later checkpoint, and the proof that it extends the earlier.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ConsistencyProof" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/events/{id}/proof:
    get:
      operationId: getEventProof
      summary: Prove that an event is in the log
      description: |
        Permissions are those of reading the event, and one outside the key's tenant or pin is a 404. Give the size of
        a checkpoint that you hold as `as_of` to get a proof against it.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/events/$EVENT/proof" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - name: restricted
          in: query
          description: Also gives the restricted values and their salt. It needs the `restricted` permission, and is recorded.
          schema: { type: boolean, default: false }
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/log"
      responses:
        "200":
          description: The event, a checkpoint, and the path between them.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventProof" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/public-key:
    get:
      operationId: getPublicKey
      summary: Read the key that signs the tenant's checkpoints and manifests
      description: It needs the `read` permission. The key never changes, so fetch it once and keep it.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/public-key" -H "Authorization: Bearer $AUDITAPI_KEY"
      responses:
        "200":
          description: The key.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/PublicKey" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/report-runs:
    post:
      operationId: createReportRun
      summary: Start a large extract as a job
      description: |
        Fixes `as_of`, resolves relative times and counts the rows. Needs `export`, and whatever reading the same
        scope and fields needs. The run is recorded in the system log. A tenant may have 100 unfinished runs.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/report-runs" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"scope": {"outcome": "failure", "from": "-30d"}, "format": "csv"}'
      parameters:
        - name: Idempotency-Key
          in: header
          description: The same key with the same body gives the same run, and with another body a 409.
          schema: { type: string, minLength: 1 }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ReportRunRequest" }
      responses:
        "201":
          description: A run of `stats`, which has succeeded.
          headers:
            Location: { required: true, schema: { type: string } }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReportRun" }
        "202":
          description: The run.
          headers:
            Location: { required: true, schema: { type: string } }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReportRun" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Gone" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: listReportRuns
      summary: List report runs, oldest first
      description: |
        The list is of the runs that the key can get: those whose permissions it has and, if it is pinned, that were
        made under the same pin. With `status` it has no total.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/report-runs?status=succeeded" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: status, in: query, schema: { type: array, minItems: 1, items: { $ref: "#/components/schemas/ReportRunStatus" } } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: One page of the walk.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReportRunPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/report-runs/{id}:
    get:
      operationId: getReportRun
      summary: Read a run's status
      description: Needs the permissions that making it needed. To a pinned key, a run of any other pin is a 404.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/report-runs/$RUN" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The run.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReportRun" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/report-runs/{id}:cancel:
    post:
      operationId: cancelReportRun
      summary: Cancel a run
      description: Canceling again does nothing. A run that has succeeded or failed is a 409.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/report-runs/${UNFINISHED_RUN}:cancel" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The run, canceled.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReportRun" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/report-runs/{id}/result:
    get:
      operationId: getReportResult
      summary: Download a run's result
      description: |
        A 409 until the run has succeeded, and a 410 once the result has expired or an erasure has destroyed it. Any
        server streams it. Fetching a result with restricted fields is recorded in the system log first.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/report-runs/$RUN/result" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - { name: Range, in: header, description: "One range, such as `bytes=1000-`. `If-Range` takes the `ETag`.", schema: { type: string } }
      responses:
        "200":
          description: The file.
          headers:
            Repr-Digest: { required: true, description: The SHA-256 of the whole file., schema: { type: string } }
            ETag: { required: true, schema: { type: string } }
          content:
            text/csv: { schema: { type: string, format: binary } }
            application/x-ndjson: { schema: { type: string, format: binary } }
            application/vnd.apache.parquet: { schema: { type: string, format: binary } }
        "206":
          description: The range.
          headers:
            Repr-Digest: { required: true, description: The SHA-256 of the whole file., schema: { type: string } }
            ETag: { required: true, schema: { type: string } }
          content:
            text/csv: { schema: { type: string, format: binary } }
            application/x-ndjson: { schema: { type: string, format: binary } }
            application/vnd.apache.parquet: { schema: { type: string, format: binary } }
        "304": { description: "`If-None-Match` has the file's `ETag`." }
        "412": { description: "`precondition_failed`: `If-Match` lacks the file's `ETag`.", content: { application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } } } }
        "416": { description: "`range_not_satisfiable`: the range is malformed or lies outside the file.", content: { application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/report-runs/{id}/manifest:
    get:
      operationId: getReportManifest
      summary: Read the signed manifest of a run's result
      description: It is there when the result is. Saved beside FILE as FILE.manifest.json, `auditapi verify FILE` checks it.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/report-runs/$RUN/manifest" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The manifest.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Manifest" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/exports:
    post:
      operationId: export
      summary: Read a whole scope as a file, a piece at a time
      description: |
        Gives the file and the manifest that a run would, with the permissions of a list, and stores nothing. Any
        step may be repeated, at any server.

        An answer is one line of JSON and then the next `bytes` bytes of the file. The line also has `rows_done`,
        `rows_total`, and either a `cursor` or, in the last answer, the `manifest`. Send each `cursor` back alone. A
        piece of Parquet comes with an `index`: keep those, and send them as `indexes` once `rows_done` is `rows_total`.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/exports" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"scope": {"outcome": "failure"}, "format": "ndjson"}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ExportRequest" }
      responses:
        "200":
          description: One step.
          content:
            application/vnd.auditapi.export: { schema: { type: string, format: binary } }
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
  /v1/alerts:
    post:
      operationId: createAlert
      summary: Be told when there are too many events, or too few
      description: |
        The alert fires when more than `above`, or fewer than `below`, events of the scope have timestamps within one
        `window`, and resolves when that has ended. Both go into the system log and to each address in `to`. A tenant may
        have 2,000 alerts. Needs a key with `admin` and no pin and, for the events log, `read`. A token cannot make one.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/alerts" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"name": "Failures", "scope": {"outcome": "failure"}, "window": "10m", "above": 4, "group_by": "actor_id"}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AlertRequest" }
      responses:
        "201":
          description: The alert, with the secret of each webhook, which is never shown again.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Alert" }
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
      operationId: listAlerts
      summary: List alerts, oldest first
      description: |
        A filter on `state`, which changes, gives no total. Needs `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/alerts?state=firing" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: state, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AlertPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/alerts/{id}:
    get:
      operationId: getAlert
      summary: Get an alert and its state
      description: |
        Needs `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/alerts/$ALERT" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The alert.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Alert" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteAlert
      summary: Delete an alert
      description: |
        Its firings stay in the system log. Needs `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X DELETE "$AUDITAPI_URL/v1/alerts/$ALERT" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The alert as it last stood.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Alert" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/report-schedules:
    post:
      operationId: createReportSchedule
      summary: Make a report run for each day, week or month
      description: |
        Each whole period gets one run, which is made with the rights of the key that made the schedule. A tenant may have
        100 schedules. Needs a key that could make the run and, for `to`, `admin` and no pin. A token cannot make one.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/report-schedules" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"every": "month", "timezone": "Europe/Berlin", "scope": {"outcome": "failure"}, "format": "csv"}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ReportScheduleRequest" }
      responses:
        "201":
          description: The schedule, with the secret of each webhook, which is never shown again.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReportSchedule" }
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
      operationId: listReportSchedules
      summary: List report schedules, oldest first
      description: |
        With `admin` and no pin, all of them; otherwise those that the key made. A filter on `state`, which changes,
        gives no total.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/report-schedules" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: state, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReportSchedulePage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/report-schedules/{id}:
    get:
      operationId: getReportSchedule
      summary: Get a report schedule, with its last run and its next
      description: |
        Needs the key that made it, or `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/report-schedules/$SCHEDULE" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The schedule.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReportSchedule" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteReportSchedule
      summary: Delete a report schedule
      description: |
        The runs that it has made stay. Needs the key that made it, or `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X DELETE "$AUDITAPI_URL/v1/report-schedules/$SCHEDULE" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The schedule as it last stood.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReportSchedule" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/retention:
    get:
      operationId: getRetention
      summary: Read the retention policies
      description: With no policy, nothing is ever purged. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/retention" -H "Authorization: Bearer $AUDITAPI_KEY"
      responses:
        "200":
          description: Every policy of the tenant.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Retention" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/retention:set:
    post:
      operationId: setRetention
      summary: Set a retention policy
      description: |
        Events are purged once they have been kept for `keep`, counted from `received_at`. The policy of an activity
        group replaces the tenant's for that group. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/retention:set" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"activity_group": "debug", "keep": "90d"}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/PolicyRequest" }
      responses:
        "200":
          description: The policy.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Policy" }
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
  /v1/retention:unset:
    post:
      operationId: unsetRetention
      summary: Remove a retention policy
      description: A group whose policy is removed comes under the tenant's. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/retention:unset" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"activity_group": "debug"}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/PolicyName" }
      responses:
        "200":
          description: The policies that are left.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Retention" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/retention:run:
    post:
      operationId: runRetention
      summary: Purge now, or count what a purge would take
      description: |
        A purge answers after about 20 seconds at most, and at once if the tenant has unfinished report runs. Call it
        again until `finished` is true. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/retention:run" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"dry_run": true}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/PurgeRequest" }
      responses:
        "200":
          description: What this call did.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/PurgeResult" }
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
  /v1/holds:
    get:
      operationId: listHolds
      summary: List legal holds
      description: Oldest first, released ones too. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/holds?state=active" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: state, in: query, description: Such a list has no total., schema: { type: array, minItems: 1, items: { type: string, enum: [active, released] } } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: One page of the walk.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/HoldPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    post:
      operationId: placeHold
      summary: Place a legal hold
      description: |
        From the answer until the hold is released, no event in its scope is purged or erased, whenever it arrives,
        and the tenant cannot be deleted. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/holds" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"scope": {"entity_id": "V-1"}, "reason": "Case 2026-114"}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/HoldRequest" }
      responses:
        "201":
          description: The hold.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Hold" }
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
  /v1/holds/{id}:
    delete:
      operationId: releaseHold
      summary: Release a legal hold
      description: The next purge takes what only this hold kept. The hold stays in the list. Needs `admin`, on a key with no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X DELETE "$AUDITAPI_URL/v1/holds/$HOLD" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The hold.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Hold" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks:
    post:
      operationId: createWebhook
      summary: Subscribe a URL to events
      description: |
        Each event in scope is posted to the URL at least once, signed as Standard Webhooks specifies. Restricted
        fields cannot be filtered on, and are sent only if a key with `restricted` names them. A tenant may have 32 webhooks.
        Needs a key with `admin` and no pin and, for the events log, `read`. A token cannot subscribe. The webhook stops when
        the key expires.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/webhooks" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"url": "'$RECEIVER_URL'", "scope": {"outcome": ["failure"]}}'
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/WebhookRequest" }
      responses:
        "201":
          description: The webhook, with its secret, which is never shown again.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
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
      operationId: listWebhooks
      summary: List webhooks, oldest first
      description: |
        Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/webhooks" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/WebhookPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks/{id}:
    get:
      operationId: getWebhook
      summary: Get a webhook, and how far it has come
      description: |
        Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/webhooks/$WEBHOOK" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The webhook.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteWebhook
      summary: Delete a webhook and its deliveries
      description: |
        What has not been delivered never will be. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X DELETE "$AUDITAPI_URL/v1/webhooks/$WEBHOOK" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The webhook as it last stood.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
    patch:
      operationId: editWebhook
      summary: Edit a webhook
      description: |
        Replaces the members that are given. The webhook keeps its place in the log and its deliveries, and is enabled if it
        was disabled. A new `url` drops the `headers`, unless they are given again. The caller's key answers for the webhook
        from then on. It needs `admin`, no pin, and the right to read what is sent, before and after.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X PATCH "$AUDITAPI_URL/v1/webhooks/$WEBHOOK" -H "Authorization: Bearer $AUDITAPI_KEY" \
              --json '{"scope": {"outcome": ["failure"]}, "fields": ["actor.id"]}'
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/WebhookEdit" }
      responses:
        "200":
          description: The webhook.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks/{id}:pause:
    post:
      operationId: pauseWebhook
      summary: Pause a webhook
      description: |
        Its events wait in the log. Requests may come for a few seconds more. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/webhooks/$WEBHOOK:pause" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The webhook.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks/{id}:resume:
    post:
      operationId: resumeWebhook
      summary: Resume a paused or disabled webhook
      description: |
        It goes on from where it was. The caller's key answers for it from then on, and needs what an edit does.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/webhooks/$WEBHOOK:resume" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The webhook.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks/{id}:rotateSecret:
    post:
      operationId: rotateWebhookSecret
      summary: Give a webhook a new secret
      description: |
        For a while each request has a signature by the old secret too. Needs what an edit does.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/webhooks/$WEBHOOK:rotateSecret" -H "Authorization: Bearer $AUDITAPI_KEY" --json '{"overlap": "1h"}'
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SecretRotation" }
      responses:
        "200":
          description: The webhook, with its new secret, which is never shown again.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks/{id}/deliveries:
    get:
      operationId: listDeliveries
      summary: List a webhook's deliveries, by seq
      description: |
        A filter on `state`, which changes, gives no total. A walk with a total ends in 410 if deliveries ahead of
        it are cleared, or a batch there is split. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/webhooks/$WEBHOOK/deliveries?state=parked" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - { name: state, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DeliveryPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks/{id}/deliveries/{seq}:retry:
    post:
      operationId: retryDelivery
      summary: Retry one delivery
      description: |
        Starts its attempts afresh, at once. One that was delivered or discarded is sent again. The system log says
        who did it. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/webhooks/$WEBHOOK/deliveries/1:retry" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - { name: seq, in: path, required: true, schema: { type: integer, format: int64 } }
      responses:
        "200":
          description: The delivery.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Delivery" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks/{id}/deliveries:retry:
    post:
      operationId: retryParked
      summary: Retry every parked delivery
      description: |
        The system log says who did it, and to which. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/webhooks/$WEBHOOK/deliveries:retry" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: How many there were.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DeliveryCount" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks/{id}/deliveries/{seq}:discard:
    post:
      operationId: discardDelivery
      summary: Discard one delivery
      description: |
        Gives up on a pending or parked delivery. The system log says who did it. Needs a key with `admin` and no
        pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/webhooks/$WEBHOOK/deliveries/1:discard" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - { name: seq, in: path, required: true, schema: { type: integer, format: int64 } }
      responses:
        "200":
          description: The delivery.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Delivery" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/webhooks/{id}/deliveries:discard:
    post:
      operationId: discardParked
      summary: Discard every parked delivery
      description: |
        The system log says who did it, and to which. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/webhooks/$WEBHOOK/deliveries:discard" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: How many there were.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DeliveryCount" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/destinations:
    get:
      operationId: listDestinations
      summary: List the destinations of notices, oldest first
      description: |
        Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/destinations" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DestinationPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/destinations/{id}:
    get:
      operationId: getDestination
      summary: Get a destination of notices, and how it is doing
      description: |
        Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/destinations/$DESTINATION" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The destination.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Destination" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/destinations/{id}/deliveries:
    get:
      operationId: listNotices
      summary: List a destination's deliveries, by seq
      description: |
        A filter on `state`, which changes, gives no total. A walk with a total ends in 410 if deliveries ahead of
        it are cleared. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/v1/destinations/$DESTINATION/deliveries?state=parked" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - { name: state, in: query, schema: { $ref: "#/components/schemas/Filter" } }
        - { name: sender, in: query, description: The id of an alert or a schedule., schema: { $ref: "#/components/schemas/Filter" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/include_total"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DeliveryPage" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "410": { $ref: "#/components/responses/Gone" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/destinations/{id}/deliveries/{seq}:retry:
    post:
      operationId: retryNotice
      summary: Retry the delivery of one notice
      description: |
        Starts its attempts afresh, at once. One that was delivered or discarded is sent again. The system log says
        who did it. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/destinations/$DESTINATION/deliveries/$NOTICE_SEQ:retry" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - { name: seq, in: path, required: true, schema: { type: integer, format: int64 } }
      responses:
        "200":
          description: The delivery.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Delivery" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/destinations/{id}/deliveries:retry:
    post:
      operationId: retryParkedNotices
      summary: Retry every parked notice
      description: |
        The system log says who did it, and to which. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/destinations/$DESTINATION/deliveries:retry" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: How many there were.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DeliveryCount" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/destinations/{id}/deliveries/{seq}:discard:
    post:
      operationId: discardNotice
      summary: Discard the delivery of one notice
      description: |
        Gives up on a pending or parked delivery. The system log says who did it. Needs a key with `admin` and no
        pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/destinations/$DESTINATION/deliveries/$NOTICE_SEQ:discard" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - { name: seq, in: path, required: true, schema: { type: integer, format: int64 } }
      responses:
        "200":
          description: The delivery.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Delivery" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/NotJSON" }
        "422": { $ref: "#/components/responses/InvalidBody" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /v1/destinations/{id}/deliveries:discard:
    post:
      operationId: discardParkedNotices
      summary: Discard every parked notice
      description: |
        The system log says who did it, and to which. Needs a key with `admin` and no pin.
      x-codeSamples:
        - lang: Shell
          source: |
            curl -X POST "$AUDITAPI_URL/v1/destinations/$DESTINATION/deliveries:discard" -H "Authorization: Bearer $AUDITAPI_KEY"
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: How many there were.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DeliveryCount" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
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
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/healthz"
      security: []
      responses:
        "200": { $ref: "#/components/responses/OK" }
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether the server would store an event now
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/readyz"
      security: []
      responses:
        "200": { $ref: "#/components/responses/OK" }
        "503": { $ref: "#/components/responses/Unavailable" }
  /openapi.yaml:
    get:
      operationId: getSpec
      summary: This document
      x-codeSamples:
        - lang: Shell
          source: |
            curl "$AUDITAPI_URL/openapi.yaml"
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
      schema: { type: array, minItems: 1, maxItems: 200, items: { $ref: "#/components/schemas/Outcome" } }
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
    filter:
      name: filter
      in: query
      description: |
        An expression that events must meet besides the other parameters, in the grammar of Google's AIP-160. It
        compares a path with `=`, `!=`, `<`, `<=`, `>` or `>=`; `:` finds text in any letter case, and `:*` any value.
        Text by itself is sought in the standard fields. Terms are joined with `AND`, `OR`, `NOT` and parentheses.
        A restricted path needs the `restricted` permission, and the read is recorded without the value. A fault is
        a 400 with its `position`. At most 16 KiB, 200 terms and 32 levels.
      schema: { type: string, minLength: 1, maxLength: 16384 }
      example: activity_type != "get*" AND NOT error_code:*
    metadata:
      name: metadata
      in: query
      description: |
        Matches keys of `metadata`. `metadata[KEY]=VALUE`, which generated clients send, and `metadata.KEY=VALUE`
        mean the same. Repeat either for "any of".
      style: deepObject
      explode: true
      schema: { type: object, minProperties: 1, additionalProperties: { type: string, minLength: 1 } }
      example: { partner_id: p-1 }
    final_step:
      name: final_step
      in: query
      description: |
        An `activity_type` whose success completes a flow. Repeat it for several. They apply to the flow types that
        have one of them anywhere in the snapshot or, while no type has any, to all.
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
      description: |
        Ties on `timestamp` break on `id`, in the same direction. For a history, use `timestamp,seq` or
        `-timestamp,-seq`, which break them by the order in which the events were stored.
      schema: { type: string, enum: [-timestamp, timestamp, seq, "-timestamp,-seq", "timestamp,seq"], default: -timestamp }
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
        Comma-separated paths such as `entity.id` or `metadata.KEY`, or `standard` (all but `writer` and the
        restricted fields) and `restricted`. `entity` alone means its standard parts. `id`, `seq` and `timestamp`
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
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Unauthorized:
      description: "`unauthorized`: no valid key."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Forbidden:
      description: "`forbidden`: the key lacks a permission. `outside_pin`: the request leaves the key's pin."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    NotFound:
      description: "`not_found`."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Conflict:
      description: |
        Nothing was changed. `id_conflict`: an id is already in use with other values. `not_ready`: the run has not
        succeeded. `legal_hold`: a hold forbids it. `conflict`: the resource's state forbids it.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Gone:
      description: |
        `log_rewound`: the snapshot no longer exists; start a new read. `purged`: events in the scope have been
        purged. `erased`: the answer depends on restricted values, and an erasure may have changed them since the
        snapshot. `expired`: the result is no longer kept.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    TooLarge:
      description: "`too_large`."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    NotJSON:
      description: "`unsupported_media_type`."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    InvalidBody:
      description: "`invalid_body`, with each bad item in `errors`. Nothing was stored."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    TooManyRequests:
      description: "`too_many_requests`: the tenant has its share of the server in use. Nothing was done; try again."
      headers:
        Retry-After:
          required: true
          schema: { type: integer }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Internal:
      description: "`incomplete_read`: the walk did not add up to its total. `internal`: see the server's log."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Unavailable:
      description: "`unavailable` or `storage_full`: try again. A write may or may not be stored; resend it with the same ids."
      headers:
        Retry-After:
          required: true
          schema: { type: integer }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
  schemas:
    Filter:
      type: array
      description: Any of these values. An empty list would leave no trace in a URL, and so would match everything.
      minItems: 1
      maxItems: 200
      items: { type: string, minLength: 1 }
    Outcome:
      type: string
      enum: [success, failure, pending, unknown]
    AnyJSON:
      description: Any JSON value. It comes back with the tokens that were sent.
      x-go-type: json.RawMessage
      x-go-type-skip-optional-pointer: true
    NextCursor: { type: string, nullable: true, description: Null exactly when nothing is left. }
    TotalInScope: { type: integer, format: int64, description: "The exact number of items in the whole walk, the same on every page." }
    Fingerprint: { type: string, description: Identifies the log up to `as_of`. }
    Unjudged:
      type: integer
      format: int64
      minimum: 1
      description: |
        How many events have lost, to an erasure, a restricted value on which the answer depends. They count as having
        no value there. Left out if there are none.
    Purged: { type: boolean, description: True when a purge overlaps the scope. The answer then has only what is retained. }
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
    Writer:
      type: object
      description: Who stored an event. The server sets it, and a read has it only if `fields` names it.
      additionalProperties: false
      properties:
        key_id: { type: string, description: "The id of the key, or of the key that made the token." }
        site: { type: string, description: "The id of the site, if the event came through an agent." }
    NewEvent:
      type: object
      description: An event as its producer sends it. Absent and null mean the same. `raw` is restricted.
      additionalProperties: false
      required: [timestamp, activity_type]
      properties:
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
        seq: { type: integer, format: int64, minimum: 1 }
        received_at: { type: string, format: date-time }
        writer: { $ref: "#/components/schemas/Writer" }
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
        not_compared:
          type: array
          description: >-
            The duplicates whose restricted values may differ from the stored ones, which stay. A key without `restricted`
            gets this in place of an answer, once an event or the key has had too many conflicts in such values alone.
          maxItems: 10000
          items: { type: string, format: uuid }
        as_of: { type: integer, format: int64, description: A snapshot that holds all of them. }
        fingerprint: { type: string }
    Imported:
      type: object
      additionalProperties: false
      required: [accepted, duplicates, skipped, as_of, fingerprint]
      properties:
        accepted: { type: integer, description: Events that this request stored. }
        duplicates: { type: integer, description: "Records that were already stored, perhaps in another spelling or mapping." }
        skipped: { type: integer, description: "Records that stand for no event, such as CloudTrail's digests, and members of envelopes that have objects and no record." }
        ids:
          type: array
          description: The id of each record that was not skipped, in the order of the request. Absent with `ids=false`.
          maxItems: 10000
          items: { type: string, format: uuid }
        not_compared:
          type: array
          description: As in the answer to `POST /v1/events`.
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
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
        unjudged: { $ref: "#/components/schemas/Unjudged" }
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
        drift: { $ref: "#/components/schemas/Drift" }
    Drift:
      type: object
      description: A change that nobody logged, between two events of an entity.
      additionalProperties: false
      required: [count, event_id, previous_event_id, paths]
      properties:
        count: { type: integer, format: int64, description: How many of the entity's events in scope have drifted. }
        event_id: { type: string, format: uuid, description: The first of them in the direction of `sort`. }
        previous_event_id: { type: string, format: uuid, description: The latest event before it that has an after value. }
        paths:
          type: array
          description: Where the two values differ, spelled as in a filter. The empty path is the whole value.
          maxItems: 100
          items: { type: string }
        more_paths: { type: boolean, description: True if they also differ at paths beyond the first 100 or 16 KiB. }
    EntityPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/EntitySummary" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
        unjudged: { $ref: "#/components/schemas/Unjudged" }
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
        purged: { $ref: "#/components/schemas/Purged" }
    FlowStatus:
      type: string
      description: |
        `completed`: a `final_step` has succeeded or, where none applies to its type, the flow's outcome is `success`.
        `failed`: it is not completed, and its outcome is `failure`. `unfinished`: any other.
      enum: [completed, failed, unfinished]
    FlowSummary:
      type: object
      description: |
        A flow, with figures that cover all of its events. Its last step is that of the event with the highest
        `activity_sequence`, then `timestamp`, then `seq`, and `pending` there gives way to the latest success or failure
        of the same step. A later event without an `activity_sequence` takes its place if it is a failure that no success
        of its `activity_type` has followed, or a success of the last step's `activity_type`.
      additionalProperties: false
      required: [correlation_id, sort_key]
      properties:
        sort_key: { $ref: "#/components/schemas/SortKey" }
        correlation_id: { type: string }
        type: { type: string, description: The `parent_flow.type` of its earliest event that has one. }
        start: { type: string, format: date-time, description: The earliest timestamp. }
        last_timestamp: { type: string, format: date-time }
        duration_us: { type: integer, format: int64, description: Microseconds from `start` to `last_timestamp`. }
        event_count: { type: integer, format: int64 }
        failure_count: { type: integer, format: int64, description: Only in a list that is sorted by it. }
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
        failed_children: { type: integer, format: int64, description: How many of the flows that its events name as `target_flow` have the status `failed`. }
    UnmatchedFinalSteps:
      type: array
      description: The values of `final_step` that no flow in scope has, which may be misspelt. Of a list, only the first page says.
      maxItems: 200
      items: { type: string }
    FlowPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/FlowSummary" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
        unmatched_final_steps: { $ref: "#/components/schemas/UnmatchedFinalSteps" }
        unjudged: { $ref: "#/components/schemas/Unjudged" }
    FlowNode:
      type: object
      description: A flow of a tree.
      additionalProperties: false
      required: [correlation_id, event_count, depth]
      properties:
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
        failed_children: { type: integer, format: int64, description: How many of the flows that its events name as `target_flow` have the status `failed`. }
        depth: { type: integer, description: "Links from the root, by the shortest way." }
        parent: { type: string, description: The flow through which it was first reached. The root has none. }
        started_by: { type: string, description: "Of the root, the flow of the earliest event that names it as `target_flow`." }
        target_only:
          type: boolean
          description: |
            True if no event has it as `parent_flow`. Its events and figures are then those of the events that name it as
            `target_flow`, its `type` is the one that they give it, and it has no `status`.
        events:
          type: array
          description: |
            In the order of the steps, with `activity_type`, `activity_status`, `activity_sequence`, `outcome`,
            `error_code`, `actor.id`, and the type and id of the entity and the target flow. Absent with `events=false`.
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
        unmatched_final_steps: { $ref: "#/components/schemas/UnmatchedFinalSteps" }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: { $ref: "#/components/schemas/Purged" }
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
        slot: { type: integer, description: "With `hour_of_day`, 0 to 23. With `day_of_week`, 1 for Monday to 7.", x-go-type-skip-optional-pointer: false }
        group: { type: string, description: "With one `group_by`, the one item of `groups`." }
        groups:
          type: array
          maxItems: 3
          items: { type: string }
          description: |
            The value at each `group_by`. It is empty for events that have none, and for the rest. What is not a string is
            given as JSON, and several values at one path as an array of them.
        measures:
          type: object
          description: Each `measure` under its own text. It is null if the bucket has no number, but a sum or a distinct count is then 0.
          additionalProperties: { type: number, nullable: true, x-go-type: json.RawMessage }
        unmeasured:
          type: object
          description: For each `measure`, how many events had no value there, or no number.
          additionalProperties: { type: integer, format: int64 }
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
          description: Oldest first, then by `rank`, then by group, with the rest last.
          maxItems: 10000
          items: { $ref: "#/components/schemas/Bucket" }
        total_in_scope: { type: integer, format: int64, description: The sum of the buckets. }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: { $ref: "#/components/schemas/Purged" }
        unjudged: { $ref: "#/components/schemas/Unjudged" }
    WindowStats:
      type: object
      description: The changed entities' events, in scope or not, within `window` on one side of a change. Each counts once.
      additionalProperties: false
      required: [count, failures]
      properties:
        count: { type: integer, format: int64 }
        failures: { type: integer, format: int64 }
        failure_rate: { type: number, format: double, description: Absent if `count` is 0. }
    PathStats:
      type: object
      additionalProperties: false
      required: [path, changes, entities, before, after]
      properties:
        path: { type: string, description: Spelled as in a filter. The empty path is the whole value. }
        changes: { type: integer, format: int64, description: The events in scope that change it. }
        entities: { type: integer, format: int64, description: Their distinct entities. }
        before: { $ref: "#/components/schemas/WindowStats" }
        after: { $ref: "#/components/schemas/WindowStats" }
    ChangeStats:
      type: object
      additionalProperties: false
      required: [paths, total_in_scope, as_of, fingerprint]
      properties:
        paths:
          type: array
          description: Those with the most changes first.
          maxItems: 10000
          items: { $ref: "#/components/schemas/PathStats" }
        total_in_scope: { type: integer, format: int64, description: The events in scope. One may change any number of paths. }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: { $ref: "#/components/schemas/Purged" }
        unjudged: { $ref: "#/components/schemas/Unjudged" }
    Durations:
      type: object
      description: Microseconds. Percentiles are by nearest rank, rounded down to three significant digits.
      additionalProperties: false
      required: [mean, p50, p90, p99, max]
      properties:
        mean: { type: integer, format: int64, description: Rounded down to a microsecond. }
        p50: { type: integer, format: int64 }
        p90: { type: integer, format: int64 }
        p99: { type: integer, format: int64 }
        max: { type: integer, format: int64 }
    StepStats:
      type: object
      description: '`duration_us` is the time to each of its events from the one before it in time, so a flow''s first has none.'
      additionalProperties: false
      required: [activity_type, count, flows, starts, outcomes, failure_rate, stalled, next]
      properties:
        activity_type: { type: string }
        count: { type: integer, format: int64, description: Its events. }
        flows: { type: integer, format: int64, description: The flows that have it. }
        starts: { type: integer, format: int64, description: The flows whose first step it is. }
        outcomes: { $ref: "#/components/schemas/OutcomeCounts" }
        failure_rate: { type: number, format: double, description: "Failures over `count`, from 0 to 1." }
        stalled: { type: integer, format: int64, description: "Unfinished flows whose last step it is, and that are idle if `idle_since` is given." }
        duration_us: { $ref: "#/components/schemas/Durations" }
        next:
          type: array
          description: The other steps that flows take straight after it, the commonest first.
          maxItems: 10000
          items: { $ref: "#/components/schemas/NextStep" }
    NextStep:
      type: object
      additionalProperties: false
      required: [activity_type, count]
      properties:
        activity_type: { type: string }
        count: { type: integer, format: int64, description: "The flows that pass to it, each once however often it does." }
    FlowTypeStats:
      type: object
      description: "`duration_us` covers the completed flows, and is absent if there is none."
      additionalProperties: false
      required: [type, count, completed, failed, unfinished, completion_rate, steps]
      properties:
        type: { type: string, description: Empty for flows that have none. }
        group: { type: string, description: "With `group_by`. Empty for flows that have no value." }
        count: { type: integer, format: int64, description: Its flows. }
        completed: { type: integer, format: int64 }
        failed: { type: integer, format: int64 }
        unfinished: { type: integer, format: int64 }
        completion_rate: { type: number, format: double, description: "`completed` over `count`, from 0 to 1." }
        duration_us: { $ref: "#/components/schemas/Durations" }
        steps:
          type: array
          description: In the order in which flows take them.
          maxItems: 10000
          items: { $ref: "#/components/schemas/StepStats" }
    FlowStats:
      type: object
      additionalProperties: false
      required: [flow_types, total_in_scope, as_of, fingerprint]
      properties:
        flow_types: { type: array, description: By type and then group., maxItems: 10000, items: { $ref: "#/components/schemas/FlowTypeStats" } }
        total_in_scope: { type: integer, format: int64, description: The number of flows. }
        unmatched_final_steps: { $ref: "#/components/schemas/UnmatchedFinalSteps" }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: { $ref: "#/components/schemas/Purged" }
        unjudged: { $ref: "#/components/schemas/Unjudged" }
    Pin:
      type: object
      description: Filters by name, such as `metadata.partner_id`. A read must give each, with no other value.
      additionalProperties: { $ref: "#/components/schemas/Filter" }
    TenantRequest:
      type: object
      additionalProperties: false
      required: [name, can]
      properties:
        name: { type: string, maxLength: 63, description: "Letters, digits, dots, dashes and underscores." }
        can: { type: array, maxItems: 5, items: { type: string }, description: The permissions of the first key. }
    Tenant:
      type: object
      additionalProperties: false
      required: [name, created_at]
      properties:
        name: { type: string }
        created_at: { type: string, format: date-time }
        key: { type: string, description: Its first key. Only in the answer that makes the tenant. }
        key_id: { type: string, description: The id of that key. }
    TenantPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Tenant" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    Caller:
      type: object
      additionalProperties: false
      required: [tenant, name, can, pin, expires_at]
      properties:
        tenant: { type: string }
        name: { type: string, description: "The key's name, or its id if it has none. For a person, the provider's name for them." }
        can: { type: array, maxItems: 5, items: { type: string }, description: "Any of `write`, `read`, `restricted`, `export` and `admin`." }
        pin: { $ref: "#/components/schemas/Pin" }
        expires_at: { type: string, format: date-time, nullable: true }
        restricted: { type: array, maxItems: 20, items: { type: string }, description: The restricted fields that a token was given. }
        subject: { type: string, description: Whom a token was made for. }
    TokenRequest:
      type: object
      description: An empty `pin` asks for all that the key may read.
      additionalProperties: false
      required: [pin]
      properties:
        pin: { $ref: "#/components/schemas/Pin" }
        expires_in: { type: integer, minimum: 1, maximum: 3600, description: Seconds. The default is 900. }
        restricted:
          type: array
          maxItems: 20
          items: { type: string }
          description: Restricted fields that the token may read too, such as `actor.name`. The key needs `restricted`.
        subject: { type: string, maxLength: 255, description: Whom the token is for. The records of its reads have it as `metadata.subject`. }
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
        position:
          type: integer
          minimum: 1
          x-omitzero: true
          description: The character of `filter` that is at fault, counting Unicode code points from 1.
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
    HealthInterval: { type: string, enum: [minute, hour], x-enum-varnames: [HealthByMinute, HealthByHour] }
    HealthHistory:
      type: object
      additionalProperties: false
      required: [interval, from, to, points]
      properties:
        interval: { $ref: "#/components/schemas/HealthInterval" }
        from: { type: string, format: date-time, description: The start of the interval in which the range begins. Hours are those of UTC. }
        to: { type: string, format: date-time }
        points:
          type: array
          description: Oldest first.
          maxItems: 12000
          items: { $ref: "#/components/schemas/HealthPoint" }
    HealthPoint:
      type: object
      description: One interval. `backlogs`, `stuck` and `parked` are as they last were in it, and the counts are its sums.
      additionalProperties: false
      required: [start, end, measured_at, backlogs, stuck, parked, ingested, delivered, ingested_per_second, delivered_per_second]
      properties:
        start: { type: string, format: date-time }
        end: { type: string, format: date-time }
        measured_at: { type: string, format: date-time, description: The time of its last sample. }
        backlogs:
          type: object
          description: By name. A tenant has `merges`, `report_runs`, `deliveries`, `erasures` and `sites`, and a site has `spool`.
          additionalProperties: { $ref: "#/components/schemas/HealthBacklog" }
        stuck: { type: integer, format: int64, description: Deliveries that had been pending for more than five minutes. }
        parked: { type: integer, format: int64, description: "Deliveries that were parked, or the events that a site had set aside." }
        ingested: { type: integer, format: int64, description: "New events in the log, or in a site's spool." }
        delivered: { type: integer, format: int64, description: "Deliveries that receivers took, or a site's events that the log took." }
        ingested_per_second: { type: number, format: double }
        delivered_per_second: { type: number, format: double }
    HealthBacklog:
      type: object
      additionalProperties: false
      required: [waiting, oldest_age_seconds]
      properties:
        waiting: { type: integer, format: int64 }
        oldest_age_seconds:
          type: integer
          format: int64
          nullable: true
          x-go-type-skip-optional-pointer: false
          description: Null if nothing waits, and for `merges`.
    Site:
      type: object
      additionalProperties: false
      required: [id, name, key_id, backlog, oldest_waiting_at, refused, lost, last_contact_at]
      properties:
        id: { type: string, description: Stands for one spool. }
        name: { type: string }
        key_id: { type: string, description: The key of its last report. }
        backlog: { type: integer, format: int64, description: Events that it had yet to deliver. }
        oldest_waiting_at:
          type: string
          format: date-time
          nullable: true
          x-go-type-skip-optional-pointer: false
          description: When the agent took the first event of the backlog, by its own clock.
        refused: { type: integer, format: int64, description: Events that cannot be stored and are set aside in its spool. }
        lost: { type: integer, format: int64, description: Events that the log lacked when the spool no longer had them. }
        last_contact_at: { type: string, format: date-time }
    SitePage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items:
          type: array
          maxItems: 200
          items: { $ref: "#/components/schemas/Site" }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    SiteHistory:
      type: object
      additionalProperties: false
      required: [site, history]
      properties:
        site: { $ref: "#/components/schemas/Site" }
        history:
          type: array
          description: |
            The week up to its last contact, oldest first: for each five minutes in which it reported, the minute
            that ended with the greatest backlog. `/v1/stats/health` has more.
          maxItems: 2016
          items: { $ref: "#/components/schemas/SiteContact" }
    SiteContact:
      type: object
      additionalProperties: false
      required: [contact_at, backlog, oldest_waiting_at]
      properties:
        contact_at: { type: string, format: date-time }
        backlog: { type: integer, format: int64 }
        oldest_waiting_at:
          type: string
          format: date-time
          nullable: true
          x-go-type-skip-optional-pointer: false
          description: When the agent took the first event of the backlog, by its own clock.
    SiteReport:
      type: object
      additionalProperties: false
      required: [token, name, backlog, refused]
      properties:
        token: { type: string, minLength: 26, maxLength: 128, description: A secret of the spool. The site's id is a hash of it. }
        name: { type: string, maxLength: 128, description: "Letters, digits, dots, dashes and underscores." }
        tenant: { type: string, description: Whose events the spool has. With a key of another tenant the answer is 403. }
        backlog: { type: integer, format: int64, minimum: 0 }
        oldest_waiting_at: { type: string, format: date-time, x-go-type-skip-optional-pointer: false }
        refused: { type: integer, format: int64, minimum: 0 }
        advance: { $ref: "#/components/schemas/SiteAdvance" }
    SiteAdvance:
      type: object
      x-go-type-skip-optional-pointer: false
      description: |
        Moves the site's position, if that is still `from` and the log still has each of `receipts`. What the agent
        gave up on in between is recorded, in the same transaction, as `site_events_refused` and `site_events_lost`.
      additionalProperties: false
      required: [from, to]
      properties:
        from: { type: string, maxLength: 128 }
        to: { type: string, maxLength: 128, description: "Printable ASCII. Up to its first dot it counts the spool's events, which gives the site's rates." }
        receipts:
          type: array
          maxItems: 5000
          items: { $ref: "#/components/schemas/SiteReceipt" }
        refused:
          type: array
          maxItems: 5000
          items: { $ref: "#/components/schemas/SiteRefusal" }
        lost: { type: integer, format: int64, minimum: 0, description: Events that the spool no longer has. }
    SiteReceipt:
      type: object
      additionalProperties: false
      required: [as_of, fingerprint]
      properties:
        as_of: { type: integer, format: int64, minimum: 1 }
        fingerprint: { type: string }
    SiteRefusal:
      type: object
      additionalProperties: false
      required: [id, code]
      properties:
        id: { type: string, format: uuid }
        code: { type: string, pattern: "^[a-z_]{1,40}$", description: Such as `id_conflict`. }
    SitePosition:
      type: object
      additionalProperties: false
      required: [id, tenant, position]
      properties:
        id: { type: string }
        tenant: { type: string, description: The key's. }
        position: { type: string, description: The `to` of the last advance that this log took. Empty if there is none. }
    ErasureRequest:
      type: object
      description: Either `actor_id`, or both `entity_type` and `entity_id`.
      additionalProperties: false
      properties:
        actor_id: { type: string }
        entity_type: { type: string, description: Empty for an entity that has no type. }
        entity_id: { type: string }
        dry_run: { type: boolean, description: "Counts what would go, in the log and in the archive, and erases nothing." }
    ErasurePreview:
      type: object
      description: What the `Erasure` would report if it began now.
      additionalProperties: false
      required: [dry_run, as_of, erased, already_erased, held, held_by]
      properties:
        dry_run: { type: boolean, description: Always true. }
        actor_id: { type: string }
        entity_type: { type: string }
        entity_id: { type: string }
        other_entity_ids: { type: array, maxItems: 100, items: { type: string } }
        other_entity_id_count: { type: integer }
        as_of: { type: integer, format: int64 }
        erased: { type: integer, format: int64, description: The events whose restricted values would go. }
        already_erased: { type: integer, format: int64 }
        held: { type: integer, format: int64 }
        held_by: { type: object, additionalProperties: { type: integer, format: int64 } }
    Erasure:
      type: object
      description: Its counts are of the events that have, or had, restricted values. They grow until it has succeeded.
      additionalProperties: false
      required: [id, status, as_of, erased, already_erased, held, held_by, created_at]
      properties:
        id: { type: string, format: uuid }
        status: { type: string, pattern: ^(running|succeeded)$, description: "`running` or `succeeded`." }
        actor_id: { type: string }
        entity_type: { type: string, description: Empty for an entity that has no type. }
        entity_id: { type: string }
        other_entity_ids:
          type: array
          maxItems: 100
          description: The first 100 of the other keys that the row of a followed table has had. It is erased under all of them.
          items: { type: string }
        other_entity_id_count: { type: integer, description: How many such keys there are. The system log names each. }
        waiting_for: { type: string, description: "An archive file that it cannot reach, and why. It is `running` until it can." }
        as_of: { type: integer, format: int64, description: It covers the events up to this seq. }
        erased: { type: integer, format: int64 }
        already_erased: { type: integer, format: int64, description: The events that an earlier erasure had reached. }
        held: { type: integer, format: int64, description: The events whose values a legal hold has kept. }
        held_by:
          type: object
          description: How many of them each hold has, by its id. An event may be under several.
          additionalProperties: { type: integer, format: int64 }
        created_at: { type: string, format: date-time }
        finished_at: { type: string, format: date-time }
        created_by: { $ref: "#/components/schemas/Maker" }
    ErasurePage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items:
          type: array
          maxItems: 200
          items: { $ref: "#/components/schemas/Erasure" }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    KeyRequest:
      type: object
      additionalProperties: false
      required: [can]
      properties:
        expires_at: { type: string, format: date-time, description: "By default when the caller's key expires, if ever." }
        name: { type: string, maxLength: 100, description: What it is for. }
        can: { type: array, maxItems: 5, items: { type: string }, description: "Any of `write`, `read`, `restricted`, `export` and `admin`." }
        pin: { $ref: "#/components/schemas/Pin" }
    Key:
      type: object
      additionalProperties: false
      required: [id, tenant, can, pin, created_at, expires_at, revoked_at]
      properties:
        id: { type: string }
        key: { type: string, description: "What to send as `Authorization: Bearer`. Only in the answer that makes the key." }
        tenant: { type: string }
        name: { type: string, maxLength: 100, description: What it is for. }
        can: { type: array, maxItems: 5, items: { type: string }, description: "Any of `write`, `read`, `restricted`, `export` and `admin`." }
        pin: { $ref: "#/components/schemas/Pin" }
        created_by: { type: string, description: The id of the key that made it. Absent if the operator did. }
        created_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time, nullable: true }
        revoked_at: { type: string, format: date-time, nullable: true }
        ended:
          type: array
          description: Only in the answer to a revocation. What else that call has ended.
          maxItems: 10000000
          items: { $ref: "#/components/schemas/MadeResource" }
        remaining:
          type: array
          description: Only in the answer to a revocation. What the key and its heirs have made that is still in force.
          maxItems: 10000000
          items: { $ref: "#/components/schemas/MadeResource" }
    MadeResource:
      type: object
      additionalProperties: false
      required: [type, id, created_by]
      properties:
        type: { type: string, description: "`key`, `webhook`, `alert`, `report_run`, `report_schedule`, `hold`, `policy` or `erasure`." }
        id: { type: string, description: "Of a policy, its activity group." }
        created_by: { $ref: "#/components/schemas/Maker" }
    Maker:
      type: string
      description: "Who made it, or last set it: the id of a key, `operator`, or `user:` and a person's name."
    Revocation:
      type: object
      additionalProperties: false
      properties:
        heirs: { type: boolean, description: "Also ends the keys that it made, and theirs, all at once." }
    KeyPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Key" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    PublicKey:
      type: object
      required: [public_key]
      additionalProperties: false
      properties:
        public_key: { type: string, description: "The verifier key of a [signed note](https://c2sp.org/signed-note)." }
    ConsistencyProof:
      type: object
      required: [checkpoint, hashes]
      additionalProperties: false
      properties:
        checkpoint: { type: string }
        hashes:
          type: array
          description: The consistency proof of RFC 6962.
          maxItems: 64
          items: { type: string, format: byte }
    EventProof:
      type: object
      required: [event, restricted_hash, checkpoint, hashes]
      additionalProperties: false
      properties:
        event: { $ref: "#/components/schemas/Event" }
        restricted_hash:
          type: string
          format: byte
          description: The salted hash of the event's restricted values, or zeros if it never had any.
        salt:
          type: string
          format: byte
          description: Only with `restricted=true`, and only while the event has restricted values.
        restricted:
          type: object
          description: Those values by their paths. It comes with `salt`.
          additionalProperties: true
        checkpoint: { type: string }
        hashes:
          type: array
          description: The audit path of RFC 6962, for the leaf with the index `seq` - 1.
          maxItems: 64
          items: { type: string, format: byte }
    ReportRunRequest:
      type: object
      additionalProperties: false
      properties:
        expires_in:
          type: integer
          format: int64
          minimum: 1
          maximum: 315360000
          description: For how many seconds the result is kept. The default is 30 days.
        resource: { $ref: "#/components/schemas/ReportResource" }
        scope:
          type: object
          additionalProperties: true
          description: |
            The parameters of the resource's read, each a value or an array of values, but for `fields`, `limit`,
            `cursor` and `include_total`.
        fields: { type: array, items: { type: string }, description: As the list's `fields`. }
        format: { $ref: "#/components/schemas/ReportFormat" }
    ExportRequest:
      type: object
      additionalProperties: false
      properties:
        cursor: { type: string }
        indexes: { type: array, items: { type: string, format: byte } }
        resource: { $ref: "#/components/schemas/ReportResource" }
        scope:
          type: object
          additionalProperties: true
          description: |
            The parameters of the resource's read, each a value or an array of values, but for `fields`, `limit`,
            `cursor` and `include_total`.
        fields: { type: array, items: { type: string }, description: As the list's `fields`. }
        format: { $ref: "#/components/schemas/ReportFormat" }
    ReportResource:
      type: string
      enum: [events, entities, flows, stats, changes]
      description: The default is `events`. `stats` has the buckets of `/v1/stats/events`, and `changes` the paths of `/v1/stats/changes`.
    ReportFormat: { type: string, enum: [csv, ndjson, parquet], description: The default is `csv`. }
    ReportRunStatus: { type: string, enum: [queued, running, succeeded, failed, canceled] }
    ReportRun:
      type: object
      additionalProperties: false
      required: [id, status, resource, scope, format, as_of, fingerprint, rows_done, rows_total, created_at]
      properties:
        id: { type: string, format: uuid }
        status: { $ref: "#/components/schemas/ReportRunStatus" }
        rows_done: { type: integer, format: int64 }
        rows_total: { type: integer, format: int64 }
        bytes: { type: integer, format: int64 }
        sha256: { type: string, description: "Of the result, in hex, while that is kept." }
        error:
          type: object
          description: Why the run failed, or why its result is gone early.
          additionalProperties: false
          required: [code, detail]
          properties:
            code: { type: string }
            detail: { type: string }
        finished_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time }
        resource: { $ref: "#/components/schemas/ReportResource" }
        scope:
          type: object
          description: With its times resolved. A restricted value is hidden in a run, and is a keyed hash in a manifest.
          additionalProperties: { type: array, maxItems: 200, items: { type: string } }
        fields: { type: array, maxItems: 100000, items: { type: string } }
        format: { $ref: "#/components/schemas/ReportFormat" }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: { type: boolean, description: True when a purge had removed events from the scope. }
        unjudged: { $ref: "#/components/schemas/Unjudged" }
        created_at: { type: string, format: date-time }
        created_by: { $ref: "#/components/schemas/Maker" }
    ReportRunPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/ReportRun" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    Manifest:
      type: object
      additionalProperties: false
      required: [tenant, resource, scope, format, as_of, fingerprint, count, bytes, sha256, checkpoint, created_at, signature]
      properties:
        tenant: { type: string }
        count: { type: integer, format: int64 }
        bytes: { type: integer, format: int64 }
        sha256: { type: string }
        checkpoint: { type: string, description: "The log's signed checkpoint at `as_of` or, if a purge has taken the events around that, at its head." }
        signature:
          type: string
          format: byte
          description: |
            Ed25519, by the key of the tenant's checkpoints, of the line `auditapi manifest v1` and then the other
            members as canonical JSON (RFC 8785).
        resource: { $ref: "#/components/schemas/ReportResource" }
        scope:
          type: object
          description: With its times resolved. A restricted value is hidden in a run, and is a keyed hash in a manifest.
          additionalProperties: { type: array, maxItems: 200, items: { type: string } }
        fields: { type: array, maxItems: 100000, items: { type: string } }
        format: { $ref: "#/components/schemas/ReportFormat" }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: { type: boolean, description: True when a purge had removed events from the scope. }
        unjudged: { $ref: "#/components/schemas/Unjudged" }
        created_at: { type: string, format: date-time }
    AlertRequest:
      type: object
      additionalProperties: false
      required: [name, window]
      properties:
        name: { type: string, maxLength: 200 }
        log: { type: string, description: "`events`, the default, or `system`." }
        scope:
          type: object
          additionalProperties: true
          description: Filters by name, as in `/v1/events`, each a value or an array of values. None may be on a restricted field.
        window: { type: string, description: "Such as `5s`, `10m`, `1h30m` or `7d`. At most 31 days." }
        above: { type: integer, format: int64, minimum: 0, description: Fire at more events than this. Give this or `below`. }
        below: { type: integer, format: int64, minimum: 1, description: Fire at fewer events than this. 1 is a source gone silent. }
        group_by: { type: string, description: "As in `/v1/stats/events`. Each group fires and resolves by itself." }
        to: { type: array, maxItems: 10, items: { $ref: "#/components/schemas/Address" } }
    Alert:
      type: object
      additionalProperties: false
      required: [id, seq, name, log, scope, window, to, state, firing_count, firings, as_of, evaluated_at, created_by, created_at]
      properties:
        id: { type: string, format: uuid }
        seq: { type: integer, format: int64, description: That of the record of its creation in the system log. }
        name: { type: string }
        log: { type: string }
        scope: { type: object, additionalProperties: { $ref: "#/components/schemas/Filter" } }
        window: { type: string }
        above: { type: integer, format: int64 }
        below: { type: integer, format: int64 }
        group_by: { type: string }
        to: { type: array, maxItems: 10, items: { $ref: "#/components/schemas/Recipient" } }
        state: { type: string, description: "`ok`, `firing`, or `unknown` while it cannot be evaluated." }
        reason: { type: string, description: Why it is `unknown`. }
        firing_count: { type: integer, format: int64, description: How many firings have not resolved. Each group has at most one. }
        firings: { type: array, maxItems: 20, items: { $ref: "#/components/schemas/Firing" }, description: The latest of them. }
        as_of: { type: integer, format: int64, description: The log has been evaluated up to this `seq`. }
        evaluated_at: { type: string, format: date-time }
        created_by: { $ref: "#/components/schemas/Maker" }
        created_at: { type: string, format: date-time }
    Firing:
      type: object
      additionalProperties: false
      required: [id, started_at, count, from, to, as_of, query]
      properties:
        id: { type: string, format: uuid }
        group: { type: string, description: "With `group_by`, its value. It is empty for the events that have none." }
        started_at: { type: string, format: date-time }
        count: { type: integer, format: int64, description: "The events from `from` up to `to`, as of `as_of`." }
        from: { type: string, format: date-time }
        to: { type: string, format: date-time }
        as_of: { type: integer, format: int64 }
        query: { type: string, description: The query of `/v1/events` that lists exactly those events. }
    AlertPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Alert" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    ReportScheduleRequest:
      type: object
      additionalProperties: false
      required: [every]
      properties:
        name: { type: string, maxLength: 200 }
        every: { type: string, description: "`day`, `week`, which starts on Monday, or `month`." }
        timezone: { type: string, description: The IANA zone of the periods. The default is UTC. }
        start: { type: string, description: "A date in the first period, such as `2026-01-01`, at most 400 periods ago. The default is today." }
        grace: { type: string, description: "How long a run waits for late events after its period, such as `0s` or `15m`. The default is `1h`." }
        resource: { $ref: "#/components/schemas/ReportResource" }
        scope:
          type: object
          additionalProperties: true
          description: As a run's, without times or a snapshot, and with no filter on a restricted field.
        fields: { type: array, items: { type: string }, description: As the list's `fields`. }
        format: { $ref: "#/components/schemas/ReportFormat" }
        expires_in: { type: integer, format: int64, minimum: 1, maximum: 315360000, description: For how many seconds each result is kept. The default is 30 days. }
        to: { type: array, maxItems: 10, items: { $ref: "#/components/schemas/Address" } }
    ReportSchedule:
      type: object
      additionalProperties: false
      required: [id, seq, every, timezone, grace, resource, scope, format, expires_in, to, state, next, created_by, created_at]
      properties:
        id: { type: string, format: uuid }
        seq: { type: integer, format: int64, description: That of the record of its creation in the system log. }
        name: { type: string }
        every: { type: string }
        timezone: { type: string }
        grace: { type: string }
        resource: { $ref: "#/components/schemas/ReportResource" }
        scope: { type: object, additionalProperties: { $ref: "#/components/schemas/Filter" } }
        fields: { type: array, maxItems: 100000, items: { type: string } }
        format: { $ref: "#/components/schemas/ReportFormat" }
        expires_in: { type: integer, format: int64 }
        to: { type: array, maxItems: 10, items: { $ref: "#/components/schemas/Recipient" } }
        state:
          type: string
          description: "`active`; `failing`: the next run could not be made, and is tried again; `stopped`: its maker's rights have ended."
        reason: { type: string, description: Why it is `failing` or `stopped`. }
        next: { $ref: "#/components/schemas/NextPeriod" }
        last: { $ref: "#/components/schemas/ScheduledRun" }
        created_by: { $ref: "#/components/schemas/Maker" }
        created_at: { type: string, format: date-time }
    NextPeriod:
      type: object
      description: The first period whose run has not ended.
      additionalProperties: false
      required: [from, to, due_at]
      properties:
        from: { type: string, format: date-time }
        to: { type: string, format: date-time }
        due_at: { type: string, format: date-time }
    ScheduledRun:
      type: object
      description: What became of one period.
      additionalProperties: false
      required: [from, to, status]
      properties:
        from: { type: string, format: date-time }
        to: { type: string, format: date-time }
        status: { $ref: "#/components/schemas/ReportRunStatus" }
        error: { type: string, description: Why it failed. }
        run: { type: string, format: uuid, description: "The report run, unless none could be made." }
        count: { type: integer, format: int64, description: The run's rows. }
        as_of: { type: integer, format: int64 }
        late: { type: integer, format: int64, description: "Events of the period before that came after its run. It is absent if that had no run, or a purge has reached it." }
    ReportSchedulePage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/ReportSchedule" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    PolicyName:
      type: object
      additionalProperties: false
      properties:
        activity_group: { type: string, description: Absent for the policy of all the events that have no other. }
    PolicyRequest:
      type: object
      additionalProperties: false
      required: [keep]
      properties:
        activity_group: { type: string, description: Absent for the policy of all the events that have no other. }
        keep:
          type: string
          description: From `2s`, in whole `s`, `m` (minutes), `h`, `d`, `w` and `y` (366 days), such as `90d` or `1h30m`; or `forever`.
    Policy:
      type: object
      additionalProperties: false
      required: [keep]
      properties:
        activity_group: { type: string, description: Absent for the policy of all the events that have no other. }
        keep:
          type: string
          description: From `2s`, in whole `s`, `m` (minutes), `h`, `d`, `w` and `y` (366 days), such as `90d` or `1h30m`; or `forever`.
        next_purge_at: { type: string, format: date-time, description: When a server next applies it. }
        created_by: { $ref: "#/components/schemas/Maker" }
    Retention:
      type: object
      additionalProperties: false
      required: [policies, purged_events]
      properties:
        policies: { type: array, maxItems: 100, items: { $ref: "#/components/schemas/Policy" } }
        purged_events: { type: integer, format: int64, description: Since the tenant was made. }
        last_purge_at: { type: string, format: date-time }
    PurgeRequest:
      type: object
      additionalProperties: false
      properties:
        dry_run: { type: boolean }
    PurgeResult:
      type: object
      additionalProperties: false
      required: [dry_run, events, held, finished]
      properties:
        dry_run: { type: boolean }
        events: { type: integer, format: int64, description: How many were purged or would be. }
        held: { type: integer, format: int64, description: How many of those that have come due since the last purge a hold keeps. }
        finished: { type: boolean }
        waiting_for_reports: { type: boolean }
    HoldRequest:
      type: object
      additionalProperties: false
      required: [scope, reason]
      properties:
        scope:
          type: object
          additionalProperties: true
          description: |
            `from`, `to`, `timezone` and the filters of a list but for `session_id`, each a value or an array of values.
            An empty scope is the whole log.
        reason: { type: string, description: "At most 1,024 bytes. It goes into the system log." }
    Hold:
      type: object
      additionalProperties: false
      required: [id, seq, scope, reason, placed_at]
      properties:
        id: { type: string, format: uuid }
        seq: { type: integer, format: int64, description: Of the record of its placing in the system log. The list is in this order. }
        scope:
          type: object
          description: With its times resolved.
          additionalProperties: { type: array, maxItems: 200, items: { type: string } }
        reason: { type: string }
        placed_at: { type: string, format: date-time }
        released_at: { type: string, format: date-time }
        created_by: { $ref: "#/components/schemas/Maker" }
    HoldPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Hold" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    WebhookRequest:
      type: object
      additionalProperties: false
      required: [url]
      properties:
        url: { type: string, description: "https, at a public address, unless the operator allows the address. It is stored encrypted." }
        after_seq: { type: integer, format: int64, minimum: 0, description: Events above this `seq` are sent. By default it is the log's head. }
        log: { type: string, description: "`events`, the default, or `system`." }
        scope:
          type: object
          description: Filters by name, as in `/v1/events`, each a value or an array of values. With none, every event is sent.
          additionalProperties: true
        fields: { type: array, maxItems: 200, items: { type: string }, description: As the list's `fields`. }
        format: { type: string, description: "`standard`, the default, `ndjson`, `splunk`, `datadog` or `otlp`." }
        batch: { type: integer, description: "The most events in a request, up to 10,000, or 1,000 for `datadog`. By default 1 for `standard`, and 500 for the others." }
        headers: { type: object, maxProperties: 20, additionalProperties: { type: string }, description: "Sent with each request. They are stored encrypted, and never shown." }
    WebhookEdit:
      type: object
      additionalProperties: false
      properties:
        url: { type: string, description: "https, at a public address, unless the operator allows the address. It is stored encrypted." }
        scope:
          type: object
          description: Filters by name, as in `/v1/events`, each a value or an array of values. With none, every event is sent.
          additionalProperties: true
        fields: { type: array, maxItems: 200, items: { type: string }, description: As the list's `fields`. }
        format: { type: string, description: "`standard`, the default, `ndjson`, `splunk`, `datadog` or `otlp`." }
        batch: { type: integer, description: "The most events in a request, up to 10,000, or 1,000 for `datadog`. By default 1 for `standard`, and 500 for the others." }
        headers: { type: object, maxProperties: 20, additionalProperties: { type: string }, description: "Sent with each request. They are stored encrypted, and never shown." }
    Webhook:
      type: object
      additionalProperties: false
      required: [id, seq, origin, log, scope, format, batch, created_at, state, after_seq, behind, missed, deliveries]
      properties:
        id: { type: string, format: uuid }
        seq: { type: integer, format: int64, description: That of the record of its creation in the system log. }
        origin: { type: string, description: "The URL's scheme, host and port. The rest is never shown." }
        secret: { type: string, description: Only in the answer that makes it. }
        log: { type: string, description: "`events`, the default, or `system`." }
        scope:
          type: object
          description: Filters by name, as in `/v1/events`. With none, every event is sent.
          additionalProperties: { $ref: "#/components/schemas/Filter" }
        fields: { type: array, maxItems: 200, items: { type: string }, description: As the list's `fields`. }
        created_at: { type: string, format: date-time }
        state:
          type: string
          description: "`active`; `failing`: the receiver is down; `blocked`: 10,000 deliveries are pending or parked, so no more are queued; `paused`; `disabled`: the receiver answered 410 or its key has ended, so nothing is sent until it is resumed."
        last_error: { type: string, description: "A failure among the latest attempts, if they had one." }
        after_seq: { type: integer, format: int64, description: The log has been followed up to here. }
        behind: { type: integer, format: int64, description: "Events above `after_seq`, in scope or not." }
        missed: { type: integer, format: int64, description: "Events that were purged before they were reached, in scope or not." }
        deliveries:
          type: object
          description: How many events are in each state, cleared ones included.
          additionalProperties: false
          required: [pending, parked, delivered, discarded, purged]
          properties:
            pending: { type: integer, format: int64, minimum: 0 }
            parked: { type: integer, format: int64, minimum: 0 }
            delivered: { type: integer, format: int64, minimum: 0 }
            discarded: { type: integer, format: int64, minimum: 0 }
            purged: { type: integer, format: int64, minimum: 0 }
        created_by: { $ref: "#/components/schemas/Maker" }
        format: { type: string, description: "`standard`, the default, `ndjson`, `splunk`, `datadog` or `otlp`." }
        batch: { type: integer, description: "The most events in a request, up to 10,000, or 1,000 for `datadog`. By default 1 for `standard`, and 500 for the others." }
        header_names: { type: array, maxItems: 20, items: { type: string } }
        expires_at: { type: string, format: date-time, description: "When it stops, with the key that made it or last edited or resumed it." }
        old_secret_expires_at: { type: string, format: date-time, description: Until then the old secret signs too. }
    WebhookPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Webhook" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    SecretRotation:
      type: object
      additionalProperties: false
      properties:
        overlap: { type: string, description: "How long the old secret signs too, from `0s` to `720h`. By default `24h`." }
    Address:
      description: Where notices go. It has one member.
      type: object
      additionalProperties: false
      properties:
        webhook: { type: string, description: "An https URL, such as that of one of Slack's incoming webhooks." }
        email: { type: string }
        sms: { type: string, description: "A number such as `+14155550100`." }
    Recipient:
      type: object
      additionalProperties: false
      required: [destination]
      properties:
        webhook: { type: string, description: "The URL's scheme, host and port. The rest is never shown." }
        email: { type: string }
        sms: { type: string, description: "A number such as `+14155550100`." }
        destination: { type: string, format: uuid, description: Its id in `/v1/destinations`. }
        secret: { type: string, description: "What a webhook's notices are signed with. Only in the answer that sets the recipient." }
    Destination:
      type: object
      additionalProperties: false
      required: [id, seq, created_at, state, deliveries]
      properties:
        id: { type: string, format: uuid }
        seq: { type: integer, format: int64, description: That of the record of its creation in the system log. }
        webhook: { type: string, description: "The URL's scheme, host and port. The rest is never shown." }
        email: { type: string }
        sms: { type: string, description: "A number such as `+14155550100`." }
        created_at: { type: string, format: date-time }
        state: { type: string, description: "`active`, `failing` or `blocked`, as for a webhook." }
        last_error: { type: string }
        deliveries:
          type: object
          description: How many notices are in each state, cleared ones included.
          additionalProperties: false
          required: [pending, parked, delivered, discarded, purged]
          properties:
            pending: { type: integer, format: int64, minimum: 0 }
            parked: { type: integer, format: int64, minimum: 0 }
            delivered: { type: integer, format: int64, minimum: 0 }
            discarded: { type: integer, format: int64, minimum: 0 }
            purged: { type: integer, format: int64, minimum: 0 }
    DestinationPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Destination" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    Delivery:
      type: object
      additionalProperties: false
      required: [seq, message_id, state, attempts, queued_at]
      properties:
        seq: { type: integer, format: int64, description: "Of its first event, or of a notice's record in the system log." }
        event_id: { type: string, format: uuid, description: Only if it has one event. }
        events: { type: integer, description: "How many it has, if that is several." }
        through_seq: { type: integer, format: int64, description: Of the last of them. }
        sender: { type: string, format: uuid, description: The alert or schedule that sent a notice. }
        subject: { type: string, description: Of a notice. }
        message_id: { type: string, description: The `webhook-id` header of each attempt. }
        state: { type: string, description: "`pending`, `parked`, `delivered`, `discarded` or `purged`." }
        attempts: { type: integer }
        last_error: { type: string }
        queued_at: { type: string, format: date-time }
        due_at: { type: string, format: date-time, description: The earliest time of the next attempt. }
        finished_at: { type: string, format: date-time }
    DeliveryPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor, as_of, fingerprint]
      properties:
        items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Delivery" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
        total_in_scope: { $ref: "#/components/schemas/TotalInScope" }
        as_of: { type: integer, format: int64 }
        fingerprint: { $ref: "#/components/schemas/Fingerprint" }
        purged: { $ref: "#/components/schemas/Purged" }
    DeliveryCount:
      type: object
      additionalProperties: false
      required: [count]
      properties:
        count: { type: integer }
