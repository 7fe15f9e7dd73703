# connections:
#   stripe: {use: stripe, auth: {bearer: "${STRIPE_KEY}"}}
# actions:
#   refund: {use: stripe.refund}
#
# With `customer`, the key must be able to read payment intents and charges. To verify refunds that you make yourself, add
# `allow_performed: true`. With `input: {required: []}` as well, such a refund's id is enough.
# `readback-gateway sweep` lists the refunds that were made without the gateway.
use: stripe.common
description: >-
  Refund a Stripe payment, in full or in part, to the payment method that it came from. A refund cannot be undone.
tested_against: localstripe 1.15.10 and a stateful fake

vars:
  reasons:
    amount_too_large: The amount is more than can be refunded
    charge_already_refunded: The payment has already been refunded
    charge_disputed: The payment is under dispute
    charge_not_refundable: The payment can't be refunded
    refund_disputed_payment: The payment is under dispute
    resource_missing: The payment could not be found
  # These may follow "was confirmed earlier", so each says what became of the refund.
  failures:
    charge_for_pending_refund_disputed: The refund was stopped because the payment is under dispute
    declined: The bank declined the refund
    expired_or_canceled_card: The bank returned the refund because the card has expired or was canceled
    lost_or_stolen_card: The bank returned the refund because the card was reported lost or stolen
    merchant_request: The refund was canceled

input:
  type: object
  required: [payment]
  properties:
    payment:
      description: The Stripe id of the payment, either a PaymentIntent (pi_...) or a charge (ch_... or py_...).
      type: string
      pattern: ^(pi|ch|py)_[A-Za-z0-9_]+$
      maxLength: 255
    amount:
      description: >-
        How much to refund, in the smallest unit of the payment's currency: 1250 is $12.50, but 1,250 yen.
        Leave it out to refund all that remains of the payment.
      type: integer
      minimum: 1
      maximum: 999999999999
    currency:
      description: >-
        The payment's three-letter currency code, such as usd. It is checked against the refund, and converts nothing.
      type: string
      pattern: ^[A-Za-z]{3}$
    customer:
      description: The Stripe id of the customer who is asking (cus_...). Nothing is refunded if the payment is not theirs.
      type: string
      pattern: ^cus_[A-Za-z0-9_]+$
      maxLength: 255
    reason:
      description: Why the payment is refunded.
      type: string
      # Stripe also has `fraudulent`, which puts the customer's card and email on a block list.
      enum: [duplicate, requested_by_customer]

subject: payment {{ input.payment }}
duplicates:
  # A refund that is known only by its id has no twin: no two effects can own one record.
  key: "has(input.payment) ? dyn([input.payment, input.?amount.orValue(0)]) : dyn(effect.id)"
  window: 24h
  in_doubt: input.?payment.orValue(effect.id)

wording:
  attempt: >-
    {{ !has(input.amount) ? phrase('refund your payment') : !has(input.currency) ? phrase('issue your refund')
      : phrase('refund {1}', [money_minor(input.amount, input.currency, customer.locale,
        vars.decimals[?input.currency.lowerAscii()].orValue(2))]) }}
  confirmed: >-
    Your refund of
    {{ money_minor(reads.refund.amount, reads.refund.currency, customer.locale,
      vars.decimals[?reads.refund.currency].orValue(2)) }}
    has been issued. It can take several days to show in your account. Its reference is {{ reference }}.
  recovery: I can ask a colleague to look into the refund.
  details:
    - amount: input.amount
      currency: input.?currency.orValue('')
      units: minor
      decimals: vars.decimals[?input.?currency.orValue('').lowerAscii()].orValue(2)
  proves:
    - that Stripe holds a successful refund of this amount against this payment
  does_not_prove:
    - that the money has reached the customer's account
    - that the bank will not return the refund later
    - that the payment is this customer's, unless `customer` was given
    - that nobody made another refund for the same reason

before:
  # Only with `customer`, so that a key which may do nothing but refund is enough without it.
  - name: payment
    when: has(input.customer)
    path: "/v1/{{ input.payment.startsWith('pi_') ? 'payment_intents' : 'charges' }}/{{ input.payment }}"
    record: "{'customer': record.customer, 'amount': record.amount, 'currency': record.currency}"
    missing: The payment could not be found
    require:
      - {that: record.customer == input.customer, else: The payment belongs to another account}
      - that: "!has(input.currency) || record.currency == input.currency.lowerAscii()"
        else: The payment was made in another currency

approval:
  when: "false"
  summary: >-
    Refund {{ cel.bind(code, before.?payment.?currency.orValue(input.?currency.orValue('')).lowerAscii(),
      !has(input.amount) ? 'all that remains' : code == '' ? string(input.amount) + ' in the smallest unit'
        : money_minor(input.amount, code, '', vars.decimals[?code].orValue(2))) }}
    of payment {{ input.payment }}{{ has(input.customer) ? ' by ' + input.customer : '' }}

write:
  path: /v1/refunds
  form:
    payment_intent: &intent >-
      {{ !has(input.payment) ? cannot_check('`payment` is needed') : input.payment.startsWith('pi_') ? input.payment : omit() }}
    charge: &charge "{{ input.payment.startsWith('pi_') ? omit() : input.payment }}"
    amount: "{{ input.amount }}"
    reason: "{{ input.reason }}"
    metadata: {readback_effect: "{{ effect.id }}"}
  # Stripe keeps a key for at least 24 hours, and answers a repeat with the first result, even a 500.
  idempotency: {replay_within: 10m}
  reference: reply.body.id
  pending_when: reply.body.?status.orValue('') != 'succeeded'
  detail: >-
    cel.bind(error, reply.body.error,
      (error.?code.orValue('') in vars.reasons ? vars.reasons[error.code]
        : error.?param.orValue('') == 'amount' ? 'That amount cannot be refunded on this payment'
        : 'The payment provider refused the request') + '. Stripe says: ' + error.message)

reads:
  - name: refund
    path: /v1/refunds/{{ reference }}
    # `pending`, `requires_action` and null are not finished.
    done_when: record.status == 'succeeded'
    failed_when: record.status in ['failed', 'canceled']
    detail: >-
      record.status == 'canceled' ? 'The refund was canceled'
        : record.status != 'failed' ? record.?pending_reason.orValue(record.status)
        : cel.bind(why, record.?failure_reason.orValue('unknown'),
          vars.failures[?why].orValue('The refund failed') + '. Stripe says: ' + why)
    expect:
      - {field: refund, when: "!has(input.payment)", observed: record.id, equals: reference}
      - field: payment
        observed: "record[?(input.payment.startsWith('pi_') ? 'payment_intent' : 'charge')].orValue(null)"
        equals: input.payment
      - {field: amount, observed: "record.?amount.orValue(null)", equals: input.amount}
      - {field: currency, observed: "record.?currency.orValue(null)", equals: input.currency, as: casefold}
      - {field: reason, observed: "record.?reason.orValue(null)", equals: input.reason}
  # A refund that the caller made itself has passed no `before`.
  - name: payment
    when: has(input.customer)
    path: >-
      /v1/{{ reads.refund.payment_intent != null ? 'payment_intents' : 'charges'
      }}/{{ reads.refund.payment_intent != null ? reads.refund.payment_intent : reads.refund.charge }}
    missing_when: "false"
    expect:
      - {field: customer, label: account, observed: record.customer, equals: input.customer}

# The list has no filter on metadata.
lookup:
  path: /v1/refunds
  query: {payment_intent: *intent, charge: *charge, limit: 100}
  items: page.data
  where: type(item.?metadata.orValue(null)) == map
  match: item.metadata.?readback_effect.orValue('') == effect.id
  reference: item.id
  next: &next
    when: page.has_more
    query: {starting_after: "{{ page.data[size(page.data) - 1].id }}"}
  audit: true

sweep:
  path: /v1/refunds
  query: {created: {gte: "{{ int(unix(since)) }}"}, limit: 100}
  items: page.data
  reference: item.id
  marker: item.metadata.readback_effect
  summary: >-
    {{ money_minor(item.amount, item.currency, '', vars.decimals[?item.currency].orValue(2)) }} of {{ item.charge }}, {{ item.status }}
  next: *next

# Subscribe to refund.created, refund.updated and refund.failed.
webhook:
  references: "webhook.body.data.object.object == 'refund' ? [webhook.body.data.object.id] : []"
  effects: webhook.body.data.object.metadata.readback_effect

# A refund can stay pending for days, and the bank can return one that succeeded for about 30 days.
timing:
  poll_max: 30m
  deadline: 1h
  watch: [10s, 5m, 1h, 6h, 1d, 2d, 3d, 5d, 7d, 10d, 14d, 21d, 28d, 35d]
