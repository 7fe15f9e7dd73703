# connections:
#   shopify: {use: shopify, base_url: "https://SHOP.myshopify.com", auth: {header: {value: "${SHOPIFY_TOKEN}"}}}
# actions:
#   refund_order: {use: shopify.refund_order}
#
# The app needs the scope write_orders, and access to protected customer data if you pass `email`. An order that was paid
# in several ways, such as a gift card and a card, is left to a person. The refund's note ends in the effect's id.
use: shopify.order
description: >-
  Pay back an amount of a Shopify order to the payment method that it came from. It cannot be undone, and it neither
  restocks nor removes any item.

input:
  required: [order_id, amount, currency]
  properties:
    amount:
      description: "How much to refund, in whole units: 12.5 is $12.50."
      type: number
      minimum: 0.001
      maximum: 999999999
    currency:
      description: The three-letter code of the currency that the customer paid in, such as USD.
      type: string
      pattern: ^[A-Za-z]{3}$
    note:
      description: Why it is refunded, for the shop's staff.
      type: string
      maxLength: 200

vars:
  mutation: refundCreate
  result: refund
  # Whether Shopify emails the customer.
  notify: false

duplicates:
  key: "[input.order_id.replace('gid://shopify/Order/', ''), minor_units(input.amount, input.currency)]"
  window: 24h
  in_doubt: input.order_id.replace('gid://shopify/Order/', '')
  second: approval

wording:
  attempt: refund {{ money(input.amount, input.currency, customer.locale) }}
  confirmed: >-
    Your refund of {{ money(input.amount, input.currency, customer.locale) }} for order
    {{ record.order.name.replace('#', '') }} has been issued. It can take several days to show in your account.
  follow_up: I'm keeping track of it, so there's no need to ask again.
  recovery: I can ask a colleague to look into the refund.
  details: [{amount: input.amount, currency: input.currency}]
  proves:
    - that the order has a refund of this amount, which its payment gateway reports as successful
  does_not_prove:
    - that the money has reached the customer's account
    - that the order is canceled or will not ship
    - that nobody made another refund for the same reason

before:
  - name: order
    method: POST
    path: &graphql /admin/api/{{ vars.api_version }}/graphql.json
    json:
      query: >-
        query CheckPayments($id: ID!, $withEmail: Boolean!) {
          order(id: $id) {
            name presentmentCurrencyCode email @include(if: $withEmail)
            transactions {
              id kind status gateway manualPaymentGateway parentTransaction { id } amountSet { presentmentMoney { amount } }
            }
          }
        }
      variables:
        id: &order gid://shopify/Order/{{ input.order_id.replace('gid://shopify/Order/', '') }}
        withEmail: "{{ has(input.email) }}"
    throttled_when: &throttled >-
      response.status == 200
        && response.body.?errors.orValue([]).exists(error, error.?extensions.?code.orValue('') == 'THROTTLED')
    missing_when: response.status == 200 && !has(response.body.errors) && response.body.data.order == null
    unavailable_when: has(response.body.errors)
    # `payments` are those with something `left`, in thousandths. A refund counts against one unless it has failed.
    record: >-
      cel.bind(order, response.body.data.order, cel.bind(code, order.presentmentCurrencyCode,
        {'name': order.name, 'currency': code, 'email': order.?email.orValue(null),
         'payments': dyn(order.transactions.filter(paid, paid.kind in ['SALE', 'CAPTURE'] && paid.status == 'SUCCESS')
           .map(paid, {'id': paid.id, 'gateway': paid.gateway, 'is_manual': paid.manualPaymentGateway,
             'left': dyn(minor_units(paid.amountSet.presentmentMoney.amount, code, 3) - total(order.transactions
               .filter(back, back.kind == 'REFUND' && !(back.status in ['FAILURE', 'ERROR'])
                 && back.parentTransaction != null && back.parentTransaction.id == paid.id)
               .map(back, minor_units(back.amountSet.presentmentMoney.amount, code, 3))))})
           .filter(payment, payment.left > 0))}))
    missing: The order could not be found
    require:
      - {that: "!has(input.email) || mailboxes(record.email) == mailboxes(input.email)", else: The order belongs to another account}
      - {that: record.currency == input.currency.upperAscii(), else: The order was paid in another currency}
      - {that: size(record.payments) > 0, else: The order has nothing left to refund}
      - {that: size(record.payments) == 1, else: The order was paid in several parts}
      # Shopify would record a successful refund of cash or a bank transfer, and no money would move.
      - {that: "!record.payments[0].is_manual", else: The payment has to be paid back by hand}
      - that: minor_units(input.amount, input.currency, 3) <= record.payments[0].left
        else: The amount is more than can be refunded

approval:
  when: "false"
  summary: >-
    Refund {{ money(input.amount, input.currency) }} of the
    {{ money_minor(before.order.payments[0].left, input.currency, '', 3) }} left on order {{ before.order.name }}

write:
  json:
    # Shopify insists on the key. Nothing is replayed under it.
    query: >-
      mutation Refund($input: RefundInput!, $key: String!) {
        refundCreate(input: $input) @idempotent(key: $key) { refund { legacyResourceId } userErrors { field message } }
      }
    variables:
      key: "{{ effect.id }}"
      input:
        orderId: *order
        currency: "{{ input.currency.upperAscii() }}"
        notify: "{{ vars.notify }}"
        note: "{{ has(input.note) ? input.note + ' ' : '' }}[{{ effect.id }}]"
        transactions:
          - orderId: *order
            parentId: "{{ before.order.payments[0].id }}"
            gateway: "{{ before.order.payments[0].gateway }}"
            kind: REFUND
            amount: "{{ string_values({'amount': input.amount}).amount }}"
  reference: reply.body.data.refundCreate.refund.legacyResourceId

reads:
  # A refund exists whether or not any money moved. Its transactions say that.
  - name: refund
    method: POST
    path: *graphql
    json:
      query: >-
        query ReadRefund($id: ID!) {
          refund(id: $id) {
            order { id name }
            transactions(first: 20) { nodes { status amountSet { presentmentMoney { amount currencyCode } } } }
          }
        }
      variables: {id: "gid://shopify/Refund/{{ reference }}"}
    throttled_when: *throttled
    missing_when: response.status == 200 && !has(response.body.errors) && response.body.data.refund == null
    unavailable_when: has(response.body.errors)
    record: response.body.data.refund
    # PENDING and AWAITING_RESPONSE wait. So do ERROR and UNKNOWN, which leave open whether the gateway paid.
    done_when: record.transactions.nodes.all(one, one.status == 'SUCCESS')
    failed_when: size(record.transactions.nodes) > 0 && record.transactions.nodes.all(one, one.status == 'FAILURE')
    detail: "record.transactions.nodes[0].status == 'FAILURE' ? 'The refund failed' : record.transactions.nodes[0].status"
    expect:
      - field: order_id
        label: order
        observed: record.order.id.replace('gid://shopify/Order/', '')
        equals: input.order_id.replace('gid://shopify/Order/', '')
      - field: amount
        observed: record.transactions.nodes.map(one, round(one.amountSet.presentmentMoney.amount, 3))
        equals: "[round(input.amount, 3)]"
      - field: currency
        when: size(record.transactions.nodes) > 0
        observed: record.transactions.nodes[0].amountSet.presentmentMoney.currencyCode
        equals: input.currency
        as: casefold

lookup:
  method: POST
  path: *graphql
  json:
    query: "query FindRefund($id: ID!) { order(id: $id) { refunds { legacyResourceId note } } }"
    variables: {id: *order}
  throttled_when: *throttled
  unavailable_when: has(response.body.errors)
  items: page.data.order.refunds
  where: item.note != null
  match: item.note.endsWith('[' + effect.id + ']')
  reference: item.legacyResourceId
  audit: true

# Subscribe to refunds/create and order_transactions/create.
webhook:
  subjects: "'order ' + string(webhook.body.order_id)"

# A gateway can keep a refund pending for days, and fail it afterwards.
timing: {settle: 3s, poll_max: 30m, deadline: 1h, watch: [10s, 5m, 1h, 1d, 3d, 7d, 14d]}
