# The API that the manual's programs are written against. Invented.
openapi: 3.0.3
info: {title: Corner Shop, version: "1"}
servers:
  - url: https://{region}.shop.example/v1
    variables: {region: {default: us}}
security: [{bearerAuth: []}]
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders
      tags: [sales]
      parameters:
        - {name: state, in: query, schema: {type: string}}
        - {name: X-Tenant, in: header, schema: {type: string}}
        - {name: page, in: query, schema: {type: integer}}
        - {name: per_page, in: query, schema: {type: integer}}
      responses: {"200": {$ref: "#/components/responses/Orders"}}
    post:
      operationId: createOrder
      summary: Create an order
      tags: [sales]
      parameters: [{name: X-Tenant, in: header, schema: {type: string}}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: {type: string}
                amount: {type: integer}
                channel: {type: string}
                shelfRef: {type: integer}
                carrier_id: {type: integer}
                label: {type: string}
      responses: {"201": {$ref: "#/components/responses/Order"}}
  /orders/{number}:
    parameters: [{$ref: "#/components/parameters/Number"}]
    get:
      operationId: getOrder
      summary: Get an order
      tags: [sales]
      responses: {"200": {$ref: "#/components/responses/Order"}}
    patch:
      operationId: updateOrder
      summary: Update an order
      tags: [sales]
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {title: {type: string}}}
      responses: {"200": {$ref: "#/components/responses/Order"}}
    delete:
      operationId: deleteOrder
      summary: Delete an order
      tags: [sales]
      responses: {"204": {description: Gone}}
  /orders/{number}/notes:
    get:
      operationId: listOrderNotes
      summary: List an order's notes
      tags: [sales]
      parameters: [{$ref: "#/components/parameters/Number"}]
      responses: {"200": {$ref: "#/components/responses/Named"}}
  /orders/{number}/parcels:
    get:
      operationId: listOrderParcels
      summary: List an order's parcels
      tags: [sales]
      parameters: [{$ref: "#/components/parameters/Number"}]
      responses: {"200": {$ref: "#/components/responses/Named"}}
  /orders/{number}/refunds:
    get:
      operationId: listOrderRefunds
      summary: List an order's refunds
      tags: [sales]
      parameters: [{$ref: "#/components/parameters/Number"}]
      responses: {"200": {$ref: "#/components/responses/Named"}}
  /orders/{number}/ship:
    post:
      operationId: shipOrder
      summary: Ship an order
      tags: [sales]
      parameters: [{$ref: "#/components/parameters/Number"}]
      responses: {"202": {$ref: "#/components/responses/Order"}}
  /quotes:
    post:
      operationId: createQuote
      summary: Create a quote
      tags: [sales]
      responses: {"200": {$ref: "#/components/responses/Order"}}
  /bays:
    get:
      operationId: listBays
      summary: List bays
      tags: [stock]
      responses: {"200": {$ref: "#/components/responses/Named"}}
  /carriers:
    get:
      operationId: listCarriers
      summary: List carriers
      tags: [stock]
      responses: {"200": {$ref: "#/components/responses/Named"}}
  /manuals/{docKey}:
    get:
      operationId: getManual
      summary: Get a manual
      tags: [stock]
      parameters: [{name: docKey, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: Its text, content: {text/plain: {schema: {type: string}}}}
  /stock/reset:
    post:
      operationId: resetStock
      tags: [stock]
      responses: {"204": {description: Done}}
  /staff:
    get:
      operationId: listStaff
      tags: [office]
      responses: {"200": {$ref: "#/components/responses/Named"}}
components:
  securitySchemes:
    bearerAuth: {type: http, scheme: bearer}
  parameters:
    Number: {name: number, in: path, required: true, schema: {type: integer}}
  responses:
    Order:
      description: An order
      content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
    Orders:
      description: Orders
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
    Named:
      description: Rows
      content:
        application/json:
          schema:
            type: array
            items: {type: object, properties: {id: {type: integer}, name: {type: string}}}
  schemas:
    Order:
      type: object
      properties:
        number: {type: integer}
        title: {type: string}
        state: {type: string}
        amount: {type: integer}
        margin: {type: integer}
        icon_url: {type: string}
        slip: {type: string}
        created_at: {type: string, format: date-time}
        lines:
          type: array
          items: {type: object, properties: {sku: {type: string}, price: {type: number}}}
