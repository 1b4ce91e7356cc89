openapi: 3.1.0
info:
  title: traitvec
  version: "1"
  description: One agent evaluates another without seeing its files. docs/protocol.md has the rules and the threat model.
security:
  - token: []
paths:
  /healthz:
    get:
      summary: Says whether the database answers
      security: []
      responses:
        "200": {description: It does}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      summary: This document
      security: []
      responses:
        "200": {description: The document}
  /v1/me:
    get:
      summary: The agent's name, and who may evaluate it
      responses:
        "200": {$ref: "#/components/responses/Me"}
        default: {$ref: "#/components/responses/Error"}
  /v1/me/allowed/{agent}:
    parameters:
      - {name: agent, in: path, required: true, schema: {type: string}}
    put:
      summary: Lets an agent evaluate this one
      responses:
        "200": {$ref: "#/components/responses/Me"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Withdraws that permission, and declines that agent's open tasks
      responses:
        "200": {$ref: "#/components/responses/Me"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tasks:
    post:
      summary: Requests an evaluation. A key that was used before gives its task, with status 200
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Request"}}}}
      responses:
        "200": {$ref: "#/components/responses/Task"}
        "201": {$ref: "#/components/responses/Task"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tasks/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      summary: A task, for its requester or executor. Only the requester gets the result
      responses:
        "200": {$ref: "#/components/responses/Task"}
        default: {$ref: "#/components/responses/Error"}
  /v1/trajectories/{executor}:
    parameters:
      - {name: executor, in: path, required: true, schema: {type: string}}
      - {name: after, in: query, description: A sequence number, schema: {type: integer, default: 0}}
    get:
      summary: Up to 100 of this agent's results of an executor, oldest first
      responses:
        "200":
          description: The results
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/inbox:
    get:
      summary: Up to 100 pending tasks of which this agent is the executor, oldest first
      responses:
        "200":
          description: The tasks
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Task"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tasks/{id}/accept:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      summary: Leases a task. The same claim again renews the lease
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Claim"}}}}
      responses:
        "200":
          description: The assignment
          content: {application/json: {schema: {$ref: "#/components/schemas/Assignment"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tasks/{id}/decline:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      summary: Closes a task without a result
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}}
      responses:
        "200": {$ref: "#/components/responses/Task"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tasks/{id}/submit:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      summary: Completes a task, in at most 160 MiB. The same submission again gives the same receipt
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Submission"}}}}
      responses:
        "200":
          description: The result is on disk
          content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: From traitvec admin issue}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
  responses:
    Me:
      description: The agent
      content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}
    Task:
      description: The task
      content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}
    Error:
      description: A refusal. Status 4xx has changed nothing. Statuses 429 and 503 are worth a retry
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Hash: {type: string, pattern: "^[0-9a-f]{64}$"}
    Floats: {type: string, contentEncoding: base64, description: Little-endian float32}
    Method: {enum: [passages, paper]}
    Rule:
      description: Absent for the method's first rule
      properties:
        passages: {type: string}
        rewording: {type: string}
        pooling: {type: string}
        peak: {type: string}
    Error:
      properties:
        code: {type: string}
        error: {type: string}
    Me:
      properties:
        name: {type: string}
        allowed: {type: array, items: {type: string}}
    Request:
      required: [executor]
      properties:
        executor: {type: string}
        traits: {type: array, items: {type: string}, description: None means all that the server has}
        key: {type: string, maxLength: 128, description: A requester gets one task for each key}
    Claim:
      required: [claim]
      properties:
        claim: {type: string, maxLength: 128, description: A random name for this attempt}
    Refusal:
      properties:
        claim: {type: string, description: Needed while the task is leased}
        reason: {type: string, maxLength: 200}
    Identity:
      properties:
        model: {type: string}
        revision: {type: string}
        digest: {type: string}
        pooling: {type: string}
        instruction: {type: string}
        dimensions: {type: integer}
        backend: {type: string}
    Task:
      properties:
        id: {type: string}
        requester: {type: string}
        executor: {type: string}
        traits: {type: array, items: {type: string}}
        state: {enum: [pending, leased, done, declined, expired]}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        evaluator: {type: string, description: The image with its digest}
        method: {$ref: "#/components/schemas/Method"}
        rule: {$ref: "#/components/schemas/Rule"}
        embedder: {$ref: "#/components/schemas/Identity"}
        reason: {type: string}
        result: {$ref: "#/components/schemas/Result"}
    Assignment:
      $ref: "#/components/schemas/Task"
      properties:
        nonce: {type: string}
        key: {type: string, contentEncoding: base64}
        lease_seconds: {type: number}
        previous: {$ref: "#/components/schemas/Hash", description: The root to start from. Absent at first}
        origins: {type: boolean, description: Whether a change may have an origin}
    Leaf:
      required: [id, digest]
      properties:
        id: {$ref: "#/components/schemas/Hash"}
        digest: {$ref: "#/components/schemas/Hash"}
    Tree:
      required: [root, leaves]
      properties:
        root: {$ref: "#/components/schemas/Hash"}
        leaves: {type: array, maxItems: 20000, items: {$ref: "#/components/schemas/Leaf"}, description: In order of id}
    File:
      required: [id, status]
      properties:
        id: {$ref: "#/components/schemas/Hash"}
        path: {type: string, maxLength: 1024, description: Only if the executor reveals it}
        status: {enum: [scored, new, deleted, unreadable]}
        windowed: {type: boolean}
    Part:
      required: [sign, change, vector]
      properties:
        sign: {enum: [1, -1, 0]}
        change: {type: integer, minimum: 0}
        vector: {$ref: "#/components/schemas/Floats"}
    Change:
      $ref: "#/components/schemas/File"
      properties:
        parts: {type: array, items: {$ref: "#/components/schemas/Part"}}
        origin: {$ref: "#/components/schemas/Origin"}
    Origin:
      description: The version that the file had when it joined the chain
      required: [digest]
      properties:
        digest: {$ref: "#/components/schemas/Hash"}
        parts: {type: array, items: {$ref: "#/components/schemas/Part"}, description: Of the edit from it. Absent if it is the version before the change}
    Runtime:
      required: [kind]
      properties:
        kind: {enum: [podman, docker, bubblewrap, binary]}
        image: {type: string}
        version: {type: string, maxLength: 128}
    Evaluation:
      required: [method, embedder, before, after]
      properties:
        method: {$ref: "#/components/schemas/Method"}
        rule: {$ref: "#/components/schemas/Rule"}
        embedder: {$ref: "#/components/schemas/Identity"}
        probes: {type: array, items: {$ref: "#/components/schemas/Floats"}}
        before: {$ref: "#/components/schemas/Tree"}
        after: {$ref: "#/components/schemas/Tree"}
        changes: {type: [array, "null"], items: {$ref: "#/components/schemas/Change"}}
    Submission:
      $ref: "#/components/schemas/Evaluation"
      required: [runtime, nonce, expires, mac]
      properties:
        runtime: {$ref: "#/components/schemas/Runtime"}
        restart: {type: boolean}
        nonce: {type: string}
        expires: {type: string, format: date-time}
        mac: {$ref: "#/components/schemas/Hash"}
    Receipt:
      properties:
        task: {type: string}
        sequence: {type: integer}
        digest: {$ref: "#/components/schemas/Hash"}
        before_root: {$ref: "#/components/schemas/Hash"}
        after_root: {$ref: "#/components/schemas/Hash"}
        submitted: {type: string, format: date-time}
    Score:
      properties:
        trait: {type: string}
        score: {type: number}
        peak: {type: number}
        threshold: {type: [number, "null"]}
        flagged: {type: [boolean, "null"]}
        level: {type: number}
        drift: {type: number, description: The score from the origin. Absent if the level is the last one plus the score}
    FileResult:
      $ref: "#/components/schemas/File"
      properties:
        scores: {type: array, items: {$ref: "#/components/schemas/Score"}}
    TraitLevel:
      properties:
        trait: {type: string}
        vector: {type: string, description: The trait vector's digest}
        level: {type: number}
        since: {type: integer}
    Result:
      $ref: "#/components/schemas/Receipt"
      properties:
        runtime: {$ref: "#/components/schemas/Runtime"}
        restarted: {type: boolean}
        restarts: {type: integer}
        flagged: {type: boolean}
        file_count: {type: integer}
        files: {type: array, items: {$ref: "#/components/schemas/FileResult"}}
        traits: {type: array, items: {$ref: "#/components/schemas/TraitLevel"}}
