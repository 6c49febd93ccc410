paths:
  /v1/retention:
    get:
      operationId: getRetention
      summary: Read the retention policies
      description: With no policy, nothing is ever purged. Needs `admin`, on a key with no pin.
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
      parameters:
        - { name: state, in: query, description: Such a list has no total., schema: { type: array, items: { type: string, enum: [active, released] } } }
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
schemas:
  PolicyName:
    type: object
    additionalProperties: false
    properties:
      activity_group: &policy_group { type: string, description: Absent for the policy of all the events that have no other. }
  PolicyRequest:
    type: object
    additionalProperties: false
    required: [keep]
    properties:
      activity_group: *policy_group
      keep: &policy_keep
        type: string
        description: From `2s`, in whole `s`, `m` (minutes), `h`, `d`, `w` and `y` (366 days), such as `90d` or `1h30m`; or `forever`.
  Policy:
    type: object
    additionalProperties: false
    required: [keep]
    properties:
      activity_group: *policy_group
      keep: *policy_keep
      next_purge_at: { type: string, format: date-time, description: When a server next applies it. }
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
    required: [id, scope, reason, placed_at]
    properties:
      id: { type: string, format: uuid }
      scope:
        type: object
        description: With its times resolved.
        additionalProperties: { type: array, maxItems: 200, items: { type: string } }
      reason: { type: string }
      placed_at: { type: string, format: date-time }
      released_at: { type: string, format: date-time }
  HoldPage:
    type: object
    additionalProperties: false
    required: [items, next_cursor, as_of, fingerprint]
    properties:
      items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Hold" } }
      <<: *envelope
