paths:
  /v1/erasures:
    post:
      operationId: createErasure
      summary: Destroy the restricted values of one actor or entity
      description: |
        Destroys every restricted value of the events that the log has of the actor or the entity, with their
        salts and session hashes and any stored report result that holds them. It cannot be undone. Events
        under a legal hold are kept, and counted. It is safe to repeat. Needs a key with `admin` and no pin.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ErasureRequest" }
      responses:
        "201":
          description: The erasure, which has finished.
          headers: &erasureLocation
            Location: { required: true, schema: { type: string } }
          content: &erasureContent
            application/json:
              schema: { $ref: "#/components/schemas/Erasure" }
        "202":
          description: The erasure, which goes on in the background.
          headers: *erasureLocation
          content: *erasureContent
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
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The erasure.
          content: *erasureContent
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/TooManyRequests" }
        "500": { $ref: "#/components/responses/Internal" }
        "503": { $ref: "#/components/responses/Unavailable" }
schemas:
  ErasureRequest:
    type: object
    description: Either `actor_id`, or both `entity_type` and `entity_id`.
    additionalProperties: false
    properties:
      <<: &erasureSubject
        actor_id: { type: string }
        entity_type: { type: string, description: Empty for an entity that has no type. }
        entity_id: { type: string }
  Erasure:
    type: object
    description: Its counts are of the events that have, or had, restricted values. They grow until it has succeeded.
    additionalProperties: false
    required: [id, status, as_of, erased, already_erased, held, held_by, created_at]
    properties:
      id: { type: string, format: uuid }
      status: { type: string, pattern: ^(running|succeeded)$, description: "`running` or `succeeded`." }
      <<: *erasureSubject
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
  ErasurePage:
    type: object
    additionalProperties: false
    required: [items, next_cursor, as_of, fingerprint]
    properties:
      items:
        type: array
        maxItems: 200
        items: { $ref: "#/components/schemas/Erasure" }
      <<: *envelope
