openapi: 3.0.3
info: {title: Orders, version: "1"}
servers: [{url: /echo}]
paths:
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getOrder
      parameters:
        - {name: fields, in: query, schema: {type: string}}
        - {name: X-Team, in: header, schema: {type: string}}
        - {name: seen, in: cookie, schema: {type: string}}
    post:
      requestBody: {content: {application/json: {schema: {type: object}}}}
