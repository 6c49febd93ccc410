paths:
  /v1/sites:
    get:
      operationId: listSites
      summary: List remote sites
      description: Each site that has reported, oldest first, as of its last report. Needs `admin`, on a key with no pin.
      parameters:
        - { name: name, in: query, description: Repeat it for "any of". Such a list has no total., schema: { type: array, maxItems: 200, items: { type: string } } }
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
schemas:
  Site:
    type: object
    additionalProperties: false
    required: [id, name, key_id, backlog, oldest_waiting_at, refused, lost, last_contact_at]
    properties:
      id: { type: string, description: Stands for one spool. }
      name: { type: string }
      key_id: { type: string, description: The key of its last report. }
      backlog: { type: integer, format: int64, description: Events that it had yet to deliver. }
      oldest_waiting_at: &oldestWaiting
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
      <<: *envelope
  SiteHistory:
    type: object
    additionalProperties: false
    required: [site, history]
    properties:
      site: { $ref: "#/components/schemas/Site" }
      history:
        type: array
        description: |
          The week up to its last contact, oldest first: for each five minutes in which it reported, the report
          with the greatest backlog.
        maxItems: 2016
        items: { $ref: "#/components/schemas/SiteContact" }
  SiteContact:
    type: object
    additionalProperties: false
    required: [contact_at, backlog, oldest_waiting_at]
    properties:
      contact_at: { type: string, format: date-time }
      backlog: { type: integer, format: int64 }
      oldest_waiting_at: *oldestWaiting
  SiteReport:
    type: object
    additionalProperties: false
    required: [token, name, backlog, refused]
    properties:
      token: { type: string, minLength: 26, maxLength: 128, description: A secret of the spool. The site's id is a hash of it. }
      name: { type: string, maxLength: 128, description: "Letters, digits, dots, dashes and underscores." }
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
      to: { type: string, maxLength: 128, description: Printable ASCII. }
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
    required: [id, position]
    properties:
      id: { type: string }
      position: { type: string, description: The `to` of the last advance that this log took. Empty if there is none. }
