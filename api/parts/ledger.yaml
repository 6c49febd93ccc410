paths:
  /v1/checkpoint:
    get:
      operationId: getCheckpoint
      summary: Sign the log as it is
      description: |
        A [C2SP checkpoint](https://c2sp.org/tlog-checkpoint): the log's origin, its size and the root of its Merkle
        tree, signed with Ed25519. It tells of no event, so any key that may read the log gets it, pinned or not. It
        stays provable whatever is purged later. An `as_of` inside a purged stretch is a 410, unless it was signed before.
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
schemas:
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
