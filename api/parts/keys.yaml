paths:
  /v1/keys:
    post:
      operationId: createKey
      summary: Make a key
      description: |
        The new key can have only permissions that the caller's has, takes on its pin, and expires no later. Needs a
        key with `admin`; a token cannot make one.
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
        It is safe to repeat. Keys that it has made go on working. Needs a key with `admin`. A key that reaches
        outside the caller's pin is not found.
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
schemas:
  KeyRequest:
    type: object
    additionalProperties: false
    required: [can]
    properties:
      expires_at: { type: string, format: date-time, description: "By default when the caller's key expires, if ever." }
      <<: &keyTerms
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
      <<: *keyTerms
      created_by: { type: string, description: The id of the key that made it. Absent if the operator did. }
      created_at: { type: string, format: date-time }
      expires_at: { type: string, format: date-time, nullable: true }
      revoked_at: { type: string, format: date-time, nullable: true }
  KeyPage:
    type: object
    additionalProperties: false
    required: [items, next_cursor, as_of, fingerprint]
    properties:
      items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Key" } }
      <<: *envelope
