# What the changes to a Shopify order share. Each names its `mutation`, and the field that holds its `result`.
connection: shopify
tested_against: a stateful fake

input:
  type: object
  properties:
    order_id:
      description: The order's id, in digits or as gid://shopify/Order/ID. Not its order number, such as 1001.
      type: string
      pattern: ^(gid://shopify/Order/)?[1-9][0-9]{0,19}$
    email:
      description: The email address of the customer who is asking. Nothing is changed if the order has another.
      type: string
      pattern: ^[^@\s]+@[^@\s]+$
      maxLength: 254

vars:
  api_version: "2026-10"
  mutation: null
  result: null

subject: order {{ input.order_id.replace('gid://shopify/Order/', '') }}

write:
  path: &graphql /admin/api/{{ vars.api_version }}/graphql.json
  # Errors come as 200. Only those named here mean that the mutation never ran, and only if it has no result.
  # INTERNAL_SERVER_ERROR stands in for a 500. `problems` marks a variable that failed validation.
  unknown_when: >-
    reply.status == 200 && (has(reply.body.errors)
      ? size(reply.body.errors) == 0
        || (reply.body.?data.orValue(null) != null && reply.body.data[?vars.mutation].orValue(null) != null)
        || !reply.body.errors.all(error, has(error.extensions) && (has(error.extensions.problems)
          || error.extensions.?code.orValue('') in ['THROTTLED', 'MAX_COST_EXCEEDED', 'ACCESS_DENIED', 'SHOP_INACTIVE']))
      : cel.bind(payload, reply.body.data[vars.mutation],
        size(payload.userErrors) == 0 ? payload[vars.result] == null
          : (vars.result != 'order' && payload[vars.result] != null)
            || payload.userErrors.exists(error, error.?code.orValue('') == 'INTERNAL_ERROR'
              || error.message.matches('(?i)idempoten|request is .*in progress'))))
  throttled_when: >-
    has(reply.body.errors) && reply.body.errors.all(error, error.extensions.?code.orValue('') == 'THROTTLED')
  retry_after: >-
    cel.bind(cost, reply.body.extensions.cost,
      (double(cost.requestedQueryCost) - double(cost.throttleStatus.currentlyAvailable))
        / double(cost.throttleStatus.restoreRate))
  # `order` may be filled in beside `userErrors`.
  rejected_when: reply.status == 200 && (has(reply.body.errors) || size(reply.body.data[vars.mutation].userErrors) > 0)
  internal_when: reply.status != 200 || has(reply.body.errors)
  detail: >-
    !has(reply.body.errors) ? reply.body.data[vars.mutation].userErrors[0].message
      : type(reply.body.errors) == string ? reply.body.errors : reply.body.errors[0].message

probe:
  method: POST
  path: *graphql
  json: {query: "query Probe { orders(first: 1, reverse: true) { nodes { name } } }"}
  throttled_when: >-
    response.status == 200
      && response.body.?errors.orValue([]).exists(error, error.?extensions.?code.orValue('') == 'THROTTLED')
  unavailable_when: has(response.body.errors)
