openapi: 3.1.0
info:
  title: Operations API
  version: 1.4.0
  description: Runs scheduled jobs, and tracks the deploys, dependencies and incidents around them.
servers:
  - url: https://scheduler.example.com/v1
security:
  - token: []
tags:
  - {name: runs, description: Executions of scheduled jobs.}
  - {name: services, description: The services that own jobs and what they depend on.}
  - {name: incidents, description: Incidents for the on-call engineer.}

paths:
  /jobs/{job_name}/runs:
    get:
      operationId: listJobRuns
      tags: [runs]
      summary: List a job's runs
      description: Runs are kept for 30 days, and listed newest first.
      parameters:
        - name: job_name
          in: path
          required: true
          description: The name of the scheduled job.
          schema: {type: string}
          example: nightly-billing-export
        - name: status
          in: query
          description: Only runs with this status.
          schema: {$ref: "#/components/schemas/RunStatus"}
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of runs.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - properties:
                      items: {type: array, items: {$ref: "#/components/schemas/RunSummary"}}
        default: {$ref: "#/components/responses/Problem"}

  /runs/{run_id}:
    get:
      operationId: getRun
      tags: [runs]
      summary: Get a run
      parameters:
        - $ref: "#/components/parameters/RunId"
      responses:
        "200":
          description: The run.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Run"}
        default: {$ref: "#/components/responses/Problem"}

  /runs/{run_id}/log:
    get:
      operationId: getRunLog
      tags: [runs]
      summary: Read a run's log
      description: Each line holds a time, a level (INFO, WARN, ERROR or FATAL) and a message.
      parameters:
        - $ref: "#/components/parameters/RunId"
      responses:
        "200":
          description: The whole log. It is empty until the run has ended.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}

  /runs/{run_id}/retry:
    post:
      operationId: retryRun
      tags: [runs]
      summary: Retry a run
      description: >-
        Queues a new run with the inputs of one that has ended, whether or not that one
        failed. The new run may fail too; read it until it has ended.
      parameters:
        - $ref: "#/components/parameters/RunId"
      responses:
        "202":
          description: The new run, queued.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Run"}
        default: {$ref: "#/components/responses/Problem"}

  /services/{service}/deploys:
    get:
      operationId: listServiceDeploys
      tags: [services]
      summary: List a service's deploys
      description: Deploys are listed newest first.
      parameters:
        - name: service
          in: path
          required: true
          description: The name of the service.
          schema: {type: string}
          example: billing
        - name: environment
          in: query
          description: Only deploys to this environment.
          schema: {$ref: "#/components/schemas/Environment"}
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of deploys.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - properties:
                      items: {type: array, items: {$ref: "#/components/schemas/Deploy"}}
        default: {$ref: "#/components/responses/Problem"}

  /dependencies/{name}/health:
    get:
      operationId: getDependencyHealth
      tags: [services]
      summary: Check a dependency's health
      parameters:
        - name: name
          in: path
          required: true
          description: The name of the dependency, as a run lists it.
          schema: {type: string}
          example: ledger-db
      responses:
        "200":
          description: The result of the latest probe.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DependencyHealth"}
        default: {$ref: "#/components/responses/Problem"}

  /incidents:
    post:
      operationId: openIncident
      tags: [incidents]
      summary: Open an incident
      description: Notifies the on-call engineer. A sev1 incident pages them at any hour.
      parameters:
        - name: Idempotency-Key
          in: header
          required: true
          description: A request with a key that was seen before returns the first incident.
          schema: {type: string, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewIncident"}
      responses:
        "201":
          description: The incident.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Incident"}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    RunId:
      name: run_id
      in: path
      required: true
      description: The id of the run.
      schema: {$ref: "#/components/schemas/RunId"}
    Page:
      name: page
      in: query
      schema: {type: integer, minimum: 1, default: 1}
    PerPage:
      name: per_page
      in: query
      schema: {type: integer, minimum: 1, maximum: 100, default: 20}

  responses:
    Problem:
      description: What went wrong, as RFC 9457 describes.
      content:
        application/problem+json:
          schema:
            type: object
            properties:
              title: {type: string}
              status: {type: integer}
              detail: {type: string}

  schemas:
    RunId:
      type: string
      pattern: "^run_[0-9a-f]{12}$"
      examples: [run_5f2c9a01be47]
    RunStatus:
      type: string
      enum: [queued, running, succeeded, failed]
    Environment:
      type: string
      enum: [staging, production]
    Page:
      type: object
      properties:
        total: {type: integer, description: The number of items on all pages.}
        page: {type: integer}
        per_page: {type: integer}

    RunSummary:
      type: object
      required: [id, job_name, environment, status, started_at]
      properties:
        id: {$ref: "#/components/schemas/RunId"}
        job_name: {type: string}
        environment: {$ref: "#/components/schemas/Environment"}
        status: {$ref: "#/components/schemas/RunStatus"}
        trigger: {type: string, enum: [schedule, retry]}
        retry_of: {type: [string, "null"], description: The run that this one repeats.}
        started_at: {type: string, format: date-time}
        finished_at: {type: [string, "null"], format: date-time}
        url: {type: string, format: uri}
        log_url: {type: string, format: uri}
        html_url: {type: string, format: uri}
    Run:
      allOf:
        - $ref: "#/components/schemas/RunSummary"
        - required: [service, dependencies]
          properties:
            service: {type: string, description: The service that owns the job.}
            failed_step: {type: [string, "null"], description: The step at which the run failed.}
            exit_code: {type: [integer, "null"]}
            dependencies:
              type: array
              description: The names of the systems that the job calls.
              items: {type: string}
            worker:
              type: object
              properties:
                name: {type: string}
                image_digest: {type: string}
                metrics_url: {type: string, format: uri}

    Deploy:
      type: object
      required: [id, service, environment, version, deployed_at]
      properties:
        id: {type: string}
        service: {type: string}
        environment: {$ref: "#/components/schemas/Environment"}
        version: {type: string}
        summary: {type: string, description: What the deploy changed.}
        deployed_at: {type: string, format: date-time}
        deployed_by:
          type: object
          properties:
            name: {type: string}
            avatar_url: {type: string, format: uri}
        commit_url: {type: string, format: uri}
        pipeline_url: {type: string, format: uri}

    DependencyHealth:
      type: object
      required: [name, status, checked_at]
      properties:
        name: {type: string}
        kind: {type: string}
        status: {type: string, enum: [healthy, degraded, down]}
        latency_ms: {type: integer}
        message: {type: [string, "null"], description: Why it is not healthy.}
        checked_at: {type: string, format: date-time}
        dashboard_url: {type: string, format: uri}
        runbook_url: {type: string, format: uri}

    Severity:
      type: string
      description: sev1 is an outage, sev2 harms customers, and sev3 can wait for working hours.
      enum: [sev1, sev2, sev3]
    NewIncident:
      type: object
      required: [title, severity]
      properties:
        title:
          type: string
          description: What is broken, in one line.
          maxLength: 120
          examples: [Nightly billing export is failing]
        severity: {$ref: "#/components/schemas/Severity"}
        summary:
          type: string
          description: The impact, the likely cause, and what has been tried.
        run_id:
          $ref: "#/components/schemas/RunId"
          description: The failed run that the incident is about.
    Incident:
      type: object
      required: [number, title, severity, status]
      properties:
        number: {type: integer}
        title: {type: string}
        severity: {$ref: "#/components/schemas/Severity"}
        summary: {type: [string, "null"]}
        run_id: {type: [string, "null"]}
        status: {type: string, enum: [open, resolved]}
        opened_at: {type: string, format: date-time}
        html_url: {type: string, format: uri}
