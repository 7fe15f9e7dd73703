# connections:
#   shopify: {use: shopify, base_url: "https://SHOP.myshopify.com", auth: {header: {value: "${SHOPIFY_TOKEN}"}}}
# actions:
#   cancel_order: {use: shopify.cancel_order}
#
# The app needs the scope write_orders, and access to protected customer data if you pass `email`. To refund as well,
# submit `shopify.refund_order` with `after` naming this effect.
use: shopify.order
description: >-
  Cancel a Shopify order of which nothing has shipped. It cannot be undone, and it refunds nothing.

input:
  required: [order_id]
  properties:
    reason:
      description: Why it is canceled. By default, because the customer asked.
      type: string
      enum: [CUSTOMER, DECLINED, INVENTORY, STAFF, OTHER]

vars:
  mutation: orderCancel
  result: jobResult
  restock: true
  # Whether Shopify emails the customer.
  notify: false

replaces: true
# A canceled order goes to no address.
also_replaces: [firstName, lastName, company, address1, address2, city, provinceCode, zip, countryCodeV2, phone]
duplicates:
  key: input.order_id.replace('gid://shopify/Order/', '')

wording:
  attempt: cancel your order
  confirmed: Order {{ reads.order.name.replace('#', '') }} is canceled.
  follow_up: Until it's confirmed, the order may still ship.
  recovery: I can ask a colleague what can still be done about the order.
  proves:
    - that Shopify shows the order as canceled
  does_not_prove:
    - that any payment was refunded
    - that a warehouse outside Shopify has stopped the parcel

before:
  - name: order
    method: POST
    path: &graphql /admin/api/{{ vars.api_version }}/graphql.json
    json:
      query: >-
        query CheckOrder($id: ID!, $withEmail: Boolean!) {
          order(id: $id) {
            name cancelledAt email @include(if: $withEmail) fulfillments(first: 50) { status }
            currentTotalPriceSet { presentmentMoney { amount currencyCode } }
          }
        }
      variables:
        id: &order gid://shopify/Order/{{ input.order_id.replace('gid://shopify/Order/', '') }}
        withEmail: "{{ has(input.email) }}"
    throttled_when: &throttled >-
      response.status == 200
        && response.body.?errors.orValue([]).exists(error, error.?extensions.?code.orValue('') == 'THROTTLED')
    missing_when: &missing response.status == 200 && !has(response.body.errors) && response.body.data.order == null
    unavailable_when: has(response.body.errors)
    record: response.body.data.order
    missing: The order could not be found
    require:
      - {that: "!has(input.email) || mailboxes(record.email) == mailboxes(input.email)", else: The order belongs to another account}
      - {that: record.cancelledAt == null, else: The order is already canceled}
      - that: record.fulfillments.all(one, one.status in ['CANCELLED', 'ERROR', 'FAILURE'])
        else: The order has already shipped in whole or in part

approval:
  when: "false"
  summary: >-
    Cancel order {{ before.order.name }} of
    {{ cel.bind(total, before.order.currentTotalPriceSet.presentmentMoney, money(total.amount, total.currencyCode)) }},
    with no refund

write:
  json:
    query: >-
      mutation CancelOrder($id: ID!, $reason: OrderCancelReason!, $restock: Boolean!, $notify: Boolean) {
        orderCancel(orderId: $id, reason: $reason, restock: $restock, notifyCustomer: $notify,
          refundMethod: {originalPaymentMethodsRefund: false}) {
          jobResult { id } userErrors: orderCancelUserErrors { code field message }
        }
      }
    variables:
      id: *order
      reason: "{{ input.?reason.orValue('CUSTOMER') }}"
      restock: "{{ vars.restock }}"
      notify: "{{ vars.notify }}"
  # A job does the work.
  pending_when: "true"

# The id is known, so a lost reply needs no look-up.
reads:
  - name: order
    method: POST
    path: *graphql
    json:
      query: "query ReadCancellation($id: ID!) { order(id: $id) { name cancelledAt cancelReason } }"
      variables: {id: *order}
    throttled_when: *throttled
    missing_when: *missing
    unavailable_when: has(response.body.errors)
    record: response.body.data.order
    expect:
      - field: reason
        when: record.cancelledAt != null
        observed: record.cancelReason
        equals: input.?reason.orValue('CUSTOMER')
  # Only the order can confirm. The job, which a lost reply leaves unnamed, tells a failure from a wait.
  - name: job
    when: reads.order.cancelledAt == null
    method: POST
    path: *graphql
    json:
      query: "query ReadJob($id: ID!) { node(id: $id) { ... on OrderCancelJobResult { status errors { message } } } }"
      variables: {id: "{{ reply.body.data.orderCancel.jobResult.id }}"}
    throttled_when: *throttled
    missing_when: "false"
    unavailable_when: has(response.body.errors) || response.body.data.node == null
    record: response.body.data.node
    failed_when: record.status == 'FAILED'
    done_when: "false"
    detail: record.errors[0].message

webhook:
  subjects: "'order ' + string(webhook.body.id)"

# A canceled order cannot be restored.
timing: {settle: 3s, deadline: 5m, watch: [10s]}
