paths:
  /v1/webhooks:
    post:
      operationId: createWebhook
      summary: Subscribe a URL to events
      description: |
        Each event in scope is posted to the URL at least once, signed as Standard Webhooks specifies. Restricted
        fields can be neither sent nor filtered on. A tenant may have 32 webhooks. Needs a key with `admin` and no
        pin and, for the events log, `read`.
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
  /v1/webhooks/{id}/deliveries:
    get:
      operationId: listDeliveries
      summary: List a webhook's deliveries, by seq
      description: |
        A filter on `state`, which changes, gives no total. A walk with a total ends in 410 if deliveries ahead of
        it are cleared. Needs a key with `admin` and no pin.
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
schemas:
  WebhookRequest:
    type: object
    additionalProperties: false
    required: [url]
    properties:
      url: { type: string, description: "https, at a public address, unless the operator allows the address. It is stored encrypted." }
      after_seq: { type: integer, format: int64, minimum: 0, description: Events above this `seq` are sent. By default it is the log's head. }
      <<: &webhookSelection
        log: { type: string, description: "`events`, the default, or `system`." }
        scope:
          type: object
          description: Filters by name, as in `/v1/events`. With none, every event is sent.
          additionalProperties: { $ref: "#/components/schemas/Filter" }
        fields: { type: array, maxItems: 200, items: { type: string }, description: As the list's `fields`. }
  Webhook:
    type: object
    additionalProperties: false
    required: [id, origin, log, scope, created_at, state, after_seq, behind, missed, deliveries]
    properties:
      id: { type: string, format: uuid }
      origin: { type: string, description: "The URL's scheme, host and port. The rest is never shown." }
      secret: { type: string, description: Only in the answer that makes the webhook. }
      <<: *webhookSelection
      created_at: { type: string, format: date-time }
      state:
        type: string
        description: "`active`; `failing`: the receiver is down; `blocked`: 10,000 deliveries are pending or parked, so no more are queued."
      last_error: { type: string, description: "A failure among the latest attempts, if they had one." }
      after_seq: { type: integer, format: int64, description: The log has been followed up to here. }
      behind: { type: integer, format: int64, description: "Events above `after_seq`, in scope or not." }
      missed: { type: integer, format: int64, description: "Events that were purged before they were reached, in scope or not." }
      deliveries:
        type: object
        description: How many are in each state, cleared ones included.
        additionalProperties: false
        required: [pending, parked, delivered, discarded, purged]
        properties:
          pending: { type: integer, format: int64, minimum: 0 }
          parked: { type: integer, format: int64, minimum: 0 }
          delivered: { type: integer, format: int64, minimum: 0 }
          discarded: { type: integer, format: int64, minimum: 0 }
          purged: { type: integer, format: int64, minimum: 0 }
  WebhookPage:
    type: object
    additionalProperties: false
    required: [items, next_cursor, as_of, fingerprint]
    properties:
      items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/Webhook" } }
      <<: *envelope
  Delivery:
    type: object
    additionalProperties: false
    required: [seq, event_id, message_id, state, attempts, queued_at]
    properties:
      seq: { type: integer, format: int64, description: The event's. }
      event_id: { type: string, format: uuid }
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
      <<: *envelope
  DeliveryCount:
    type: object
    additionalProperties: false
    required: [count]
    properties:
      count: { type: integer }
