paths:
  /v1/report-runs:
    post:
      operationId: createReportRun
      summary: Start a large extract as a job
      description: |
        Fixes `as_of`, resolves relative times and counts the rows. Needs `export`, and whatever reading the same
        scope and fields needs. The run is recorded in the system log. A tenant may have 100 unfinished runs.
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
      parameters:
        - { name: status, in: query, schema: { type: array, items: { $ref: "#/components/schemas/ReportRunStatus" } } }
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
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - { name: Range, in: header, description: "One range, such as `bytes=1000-`. `If-Range` takes the `ETag`.", schema: { type: string } }
      responses:
        "200":
          description: The file.
          headers: &resultHeaders
            Repr-Digest: { required: true, description: The SHA-256 of the whole file., schema: { type: string } }
            ETag: { required: true, schema: { type: string } }
          content: &resultContent
            text/csv: {}
            application/x-ndjson: {}
            application/vnd.apache.parquet: {}
        "206":
          description: The range.
          headers: *resultHeaders
          content: *resultContent
        "304": { description: "`If-None-Match` has the file's `ETag`." }
        "412": { description: "`If-Match` lacks the file's `ETag`." }
        "416": { description: The range is malformed or lies outside the file. }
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
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ExportRequest" }
      responses:
        "200":
          description: One step.
          content:
            application/vnd.auditapi.export: {}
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
schemas:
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
      <<: &extract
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
      <<: *extract
  ReportResource:
    type: string
    enum: [events, entities, flows, stats]
    description: The default is `events`. `stats` has the buckets of `/v1/stats/events`.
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
      <<: &extracted
        resource: { $ref: "#/components/schemas/ReportResource" }
        scope:
          type: object
          description: With its times resolved. A `session_id` is hidden in a run, and is a keyed hash in a manifest.
          additionalProperties: { type: array, maxItems: 200, items: { type: string } }
        fields: { type: array, maxItems: 100000, items: { type: string } }
        format: { $ref: "#/components/schemas/ReportFormat" }
        as_of: { type: integer, format: int64 }
        fingerprint: { type: string }
        purged: { type: boolean, description: True when a purge had removed events from the scope. }
        created_at: { type: string, format: date-time }
  ReportRunPage:
    type: object
    additionalProperties: false
    required: [items, next_cursor, as_of, fingerprint]
    properties:
      items: { type: array, maxItems: 200, items: { $ref: "#/components/schemas/ReportRun" } }
      <<: *envelope
  Manifest:
    type: object
    additionalProperties: false
    required: [tenant, resource, scope, format, as_of, fingerprint, count, bytes, sha256, checkpoint, created_at, signature]
    properties:
      tenant: { type: string }
      count: { type: integer, format: int64 }
      bytes: { type: integer, format: int64 }
      sha256: { type: string }
      checkpoint: { type: string, description: The log's signed checkpoint at `as_of`. }
      signature:
        type: string
        format: byte
        description: |
          Ed25519, by the key of the tenant's checkpoints, of the line `auditapi manifest v1` and then the other
          members as canonical JSON (RFC 8785).
      <<: *extracted
