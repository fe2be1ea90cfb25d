openapi: 3.0.3
info:
  title: Helpdesk API
  version: 2.3.0
  description: Customers and their history, the staff's calendar, and service locations.
servers:
  - url: https://helpdesk.example.com/api
security:
  - apiKey: []
tags:
  - {name: users, description: The helpdesk's staff.}
  - {name: customers, description: "Customers, their payments, and notes about them."}
  - {name: events, description: The staff's shared calendar.}
  - {name: locations, description: "Shops, depots and kiosks."}

x-toolc:
  workflows:
    get_customer_context:
      description: >-
        Get what is known about one customer: their profile, recent transactions and the
        staff's notes. Use it before answering a question about a customer's account or
        charges. If you know only part of the name, find it with helpdesk_list_customers.
      steps:
        customer:
          call: getCustomer
          args: {customer_id: $inputs.customer}
        transactions:
          call: listTransactions
          args: {customer_id: $inputs.customer}
        notes:
          call: listNotes
          args: {customer_id: $inputs.customer}

    mark_location:
      description: >-
        Mark a location as open, limited or closed, finding it by part of its name or
        address. Customers see the new status at once. Nothing changes unless exactly one
        location matches; to only look, use helpdesk_list_locations.
      steps:
        matches:
          call: queryLocations
          args: {query: $inputs.query}
          require:
            - that: total > 0
              message: No location matches. helpdesk_list_locations shows them all.
            - that: total == 1
              message: Several locations match. Give the full name, from helpdesk_list_locations.
          show: false
        location:
          call: markLocation
          args: {location_id: $steps.matches.0.id}
          open: true
      inputs:
        query: {required: true}

  tools:
    listEvents: {name: list_events}
    getCustomer: {drop: true}
    markLocation: {drop: true}
    createEvent: {drop: true}

paths:
  /users:
    get:
      operationId: listUsers
      tags: [users]
      summary: List users
      description: Users are the helpdesk's own staff, not its customers.
      parameters:
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of users.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - properties:
                      items: {type: array, items: {$ref: "#/components/schemas/User"}}
        default: {$ref: "#/components/responses/Problem"}

  /customers:
    get:
      operationId: listCustomers
      tags: [customers]
      summary: List customers
      parameters:
        - name: query
          in: query
          description: Part of a customer's name or email address.
          schema: {type: string}
          example: chen
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of customers.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - properties:
                      items: {type: array, items: {$ref: "#/components/schemas/Customer"}}
        default: {$ref: "#/components/responses/Problem"}

  /customers/{customer_id}:
    get:
      operationId: getCustomer
      tags: [customers]
      summary: Get a customer
      parameters:
        - $ref: "#/components/parameters/CustomerId"
      responses:
        "200":
          description: The customer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Customer"}
        default: {$ref: "#/components/responses/Problem"}

  /customers/{customer_id}/transactions:
    get:
      operationId: listTransactions
      tags: [customers]
      summary: List a customer's transactions
      description: Transactions are listed newest first.
      parameters:
        - $ref: "#/components/parameters/CustomerId"
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of transactions.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - properties:
                      items: {type: array, items: {$ref: "#/components/schemas/Transaction"}}
        default: {$ref: "#/components/responses/Problem"}

  /customers/{customer_id}/notes:
    get:
      operationId: listNotes
      tags: [customers]
      summary: List the notes about a customer
      description: Notes are listed newest first.
      parameters:
        - $ref: "#/components/parameters/CustomerId"
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of notes.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - properties:
                      items: {type: array, items: {$ref: "#/components/schemas/Note"}}
        default: {$ref: "#/components/responses/Problem"}

  /events:
    get:
      operationId: listEvents
      tags: [events]
      summary: List calendar events
      parameters:
        - name: user_ids
          in: query
          description: Only events that any of these users attends.
          schema: {type: array, items: {type: string, format: uuid}}
        - name: ends_after
          in: query
          description: Only events that end after this moment.
          schema: {type: string, format: date-time}
        - name: starts_before
          in: query
          description: Only events that start before this moment.
          schema: {type: string, format: date-time}
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - properties:
                      items: {type: array, items: {$ref: "#/components/schemas/Event"}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createEvent
      tags: [events]
      summary: Create a calendar event
      description: Invites the attendees, without checking that they are free.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Event"}
      responses:
        "201":
          description: The event.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Event"}
        default: {$ref: "#/components/responses/Problem"}

  /locations:
    get:
      operationId: queryLocations
      tags: [locations]
      summary: List locations
      parameters:
        - name: query
          in: query
          description: Part of a location's name or address.
          schema: {type: string}
          example: Mill Lane
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of locations.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - properties:
                      items: {type: array, items: {$ref: "#/components/schemas/Location"}}
        default: {$ref: "#/components/responses/Problem"}

  /locations/{location_id}/status:
    put:
      operationId: markLocation
      tags: [locations]
      summary: Set a location's status
      parameters:
        - name: location_id
          in: path
          required: true
          description: The id of the location.
          schema: {type: string, format: uuid}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [status]
              properties:
                status: {$ref: "#/components/schemas/LocationStatus"}
                remark:
                  type: string
                  description: Shown to customers beside the status.
                  example: Reopens on Monday
      responses:
        "200":
          description: The location.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Location"}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    apiKey: {type: apiKey, in: header, name: X-Api-Key}

  parameters:
    CustomerId:
      name: customer_id
      in: path
      required: true
      description: The id of the customer.
      schema: {type: string, format: uuid}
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
    Page:
      type: object
      properties:
        total: {type: integer, description: The number of items on all pages.}
        page: {type: integer}
        per_page: {type: integer}
    Resource:
      type: object
      properties:
        id: {type: string, format: uuid, readOnly: true}
        url: {type: string, format: uri, readOnly: true}
    Person:
      allOf:
        - $ref: "#/components/schemas/Resource"
        - required: [name, email]
          properties:
            name: {type: string}
            email: {type: string, format: email}
            avatar_url: {type: string, format: uri}
            avatar_thumbnail_url: {type: string, format: uri}
            avatar_mime_type: {type: string}

    User:
      allOf:
        - $ref: "#/components/schemas/Person"
        - properties:
            role: {type: string, enum: [agent, manager, technician]}

    Customer:
      allOf:
        - $ref: "#/components/schemas/Person"
        - properties:
            plan: {type: string, enum: [basic, premium]}
            assigned_user_id:
              type: string
              format: uuid
              description: The user who looks after this customer.
            location_id:
              type: string
              format: uuid
              description: The location nearest to the customer.
            created_at: {type: string, format: date-time}

    Transaction:
      allOf:
        - $ref: "#/components/schemas/Resource"
        - properties:
            customer_id: {type: string, format: uuid}
            description: {type: string}
            amount: {type: number}
            currency: {type: string}
            status: {type: string, enum: [paid, declined, refunded]}
            created_at: {type: string, format: date-time}
            receipt_url: {type: string, format: uri}
            receipt_mime_type: {type: string}

    Note:
      allOf:
        - $ref: "#/components/schemas/Resource"
        - properties:
            customer_id: {type: string, format: uuid}
            user_id: {type: string, format: uuid, description: The user who wrote it.}
            text: {type: string}
            text_mime_type: {type: string}
            created_at: {type: string, format: date-time}

    Event:
      allOf:
        - $ref: "#/components/schemas/Resource"
        - required: [title, starts_at, ends_at, attendee_user_ids]
          properties:
            title: {type: string, description: What the event is for., example: Refund review}
            starts_at: {type: string, format: date-time, description: When it starts.}
            ends_at: {type: string, format: date-time, description: When it ends.}
            attendee_user_ids:
              type: array
              description: The users to invite.
              minItems: 1
              items: {type: string, format: uuid}
            location_id: {type: string, format: uuid, description: Where it takes place.}
            calendar_url: {type: string, format: uri, readOnly: true}
            calendar_mime_type: {type: string, readOnly: true}

    LocationStatus:
      type: string
      description: Whether the location serves customers.
      enum: [open, limited, closed]
    Location:
      allOf:
        - $ref: "#/components/schemas/Resource"
        - properties:
            name: {type: string}
            address: {type: string}
            status: {$ref: "#/components/schemas/LocationStatus"}
            remark: {type: string, nullable: true}
            photo_url: {type: string, format: uri}
            photo_mime_type: {type: string}
