# Every key that 0.1.0 knows. It is a user's stored file: never adapt it to newer code.
format: 1
name: shop
include: ["tag:sales", "tag:stock"]
exclude: ["operation:resetStock"]
server_variables: {region: eu}
allow_origins: ["https://uploads.shop.example"]
inject: {X-Tenant: tenant}
anthropic_strict: false
arazzo: [workflows.arazzo.yaml]

tools:
  listOrders:
    name: find_orders
    description: Find the orders of one state.
    visible: true
    risks: [private]
    arguments:
      state: {name: status, description: Where it stands., enum: [open, sent]}
  POST /orders:
    arguments:
      channel: {default: agent}
      shelfRef: {lookup: listBays}
      carrier_id: {lookup: false}
      label: {base64: true}
  update_order: {approval: true, reason: true}
  createQuote: {effect: read}
  shipOrder: {drop: true}
  listCarriers: {visible: false}
  getManual:
    arguments:
      docKey: {slashes: true}

shapes:
  Order:
    keep: [icon_url]
    drop: [margin]
    rename: {title: subject}
    base64: [slip]

workflows:
  review_latest_order:
    description: Get the latest open order, with the manuals of its dear lines.
    anchor: latest
    inputs:
      term: {description: What to look for., schema: {type: string}, required: true}
    steps:
      latest:
        call: listOrders
        where: state == 'open'
        pick: latest
        by: created_at
      manuals:
        call: getManual
        for_each: $steps.latest.lines
        for_each_where: price > 5
        args: {docKey: $row.sku}
      returns:
        call: getManual
        args: {docKey: returns}
        search: [$inputs.term]
        context_lines: 0
      notes:
        call: listOrderNotes
        args: {number: $steps.latest.number}
        optional: true
  dispatch_order:
    steps:
      order:
        call: getOrder
        args: {number: $inputs.number}
        require: [{that: state == 'open', message: Only an open order is shipped.}]
        approval: [{that: amount > 100, message: It is a large order.}]
        show: false
      shipped:
        call: shipOrder
        args: {number: $inputs.number}
        open: true
        wait:
          call: getOrder
          args: {number: $inputs.number}
          until: state in ['sent', 'lost']
          failed: state == 'lost'

mined:
  accept: ["getOrder -> listOrderNotes"]
  optional: ["getOrder -> listOrderParcels"]
  reject: ["getOrder -> listOrderRefunds"]
traces: {episode_header: X-Session-Id, idle_seconds: 60}
