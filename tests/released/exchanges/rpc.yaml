a call:
  send: POST /rpc
  rpc: {method: getOrder, params: {order_id: A1}}
  reply: {result: {id: A1, cents: 900}}

a batch:
  send: POST /rpc
  json:
    - {jsonrpc: "2.0", id: 1, method: total, params: {prices: [1, 1]}}
    - {jsonrpc: "2.0", id: 2, method: total, params: {prices: [2, 2]}}
  reply: [{jsonrpc: "2.0", id: 1, result: 2}, {jsonrpc: "2.0", id: 2, result: 4}]

a notification:
  send: POST /rpc
  json: {jsonrpc: "2.0", method: total, params: {prices: []}}
  status: 204

a declared failure:
  send: POST /rpc
  rpc: {method: getOrder, params: {order_id: Z}}
  reply:
    error:
      code: -32000
      message: No order has that id.
      data: {_tag: NoSuchOrder, message: No order has that id., orderId: Z}

bad input:
  send: POST /rpc
  rpc: {method: getOrder, params: {}}
  reply:
    error:
      code: -32602
      message: ...
      data: {_tag: InvalidInput, message: ..., issues: [{path: order_id, message: ...}]}

an unknown method:
  send: POST /rpc
  rpc: {method: getOrders, params: {}}
  reply:
    error:
      code: -32601
      message: ...
      data: {_tag: UnknownCapability, message: ..., suggestions: [getOrder]}

a bug:
  send: POST /rpc
  rpc: {method: crash, params: {}}
  reply:
    error: {code: -32603, message: ..., data: {_tag: InternalError, message: ..., requestId: ...}}
