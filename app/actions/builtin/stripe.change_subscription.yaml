# connections:
#   stripe: {use: stripe, auth: {bearer: "${STRIPE_KEY}"}}
# actions:
#   change_subscription: {use: stripe.change_subscription}
#
# The key must be able to read prices. To keep an agent to your public plans, add
# `input: {properties: {price: {enum: [...]}}}`.
use: stripe.subscription
description: >-
  Move a Stripe subscription that has one item to another price or quantity, from now on. The difference may be charged
  at once or on the next invoice.

vars:
  # The other values are always_invoice and none.
  proration_behavior: create_prorations
  reasons:
    card_declined: The card was declined
    expired_card: The card has expired

input:
  required: [subscription, price]
  properties:
    price:
      description: The Stripe id of the new price (price_...), or of the present one to change only the quantity.
      type: string
      pattern: ^[A-Za-z0-9_-]+$
      maxLength: 255
    quantity:
      description: The new number of seats or units. Leave it out to keep the present one.
      type: integer
      minimum: 1
      maximum: 999999

duplicates:
  key: "[input.subscription, input.price, input.?quantity.orValue(0)]"

wording:
  attempt: change your subscription
  confirmed: I've changed your subscription. The price difference may show on an invoice.
  details: [{value: input.quantity}]
  proves:
    - that the subscription has this price and quantity
  does_not_prove:
    - that the next invoice has any particular amount
    - that the difference has been paid or credited
    - that your own system has given access to the new plan

before:
  - name: subscription
    path: &subscription /v1/subscriptions/{{ input.subscription }}
    missing: The subscription could not be found
    require:
      - {that: "!has(input.customer) || record.customer == input.customer", else: The subscription belongs to another account}
      - {that: "!(record.status in ['canceled', 'incomplete_expired'])", else: The subscription has already ended}
      - {that: size(record.items.data) == 1, else: The subscription has several parts}
  - name: price
    path: /v1/prices/{{ input.price }}
    missing: That plan could not be found
    require:
      - that: record.recurring != null && (record.active || record.id == before.subscription.items.data[0].price.id)
        else: That plan is not available

approval:
  when: "false"
  summary: >-
    Change subscription {{ input.subscription }} of {{ before.subscription.customer }}
    from {{ before.subscription.items.data[0].price.id }} to {{ input.price }}{{ before.price.unit_amount == null ? ''
      : ' (' + money_minor(before.price.unit_amount, before.price.currency, '', vars.decimals[?before.price.currency].orValue(2))
        + ' every ' + string(before.price.recurring.interval_count) + ' ' + before.price.recurring.interval + ')'
    }}{{ has(input.quantity) ? ', quantity ' + string(input.quantity) : '' }}

write:
  form:
    items:
      # Without the item's id Stripe would add a second item, and without a quantity it would set 1.
      - id: "{{ before.subscription.items.data[0].id }}"
        price: "{{ input.price }}"
        quantity: >-
          {{ has(input.quantity) ? input.quantity : before.price.recurring.usage_type == 'metered' ? dyn(null)
            : before.subscription.items.data[0].?quantity.orValue(null) }}
    proration_behavior: "{{ vars.proration_behavior }}"
    # If a payment is due at once and fails, this makes Stripe answer 402 and change nothing.
    payment_behavior: error_if_incomplete

reads:
  - name: subscription
    path: *subscription
    expect:
      - {field: price, label: plan, observed: "record.items.data.map(one, one.price.id)", equals: "[input.price]"}
      - field: quantity
        observed: record.items.data[0].?quantity.orValue(null)
        equals: >-
          has(input.quantity) ? input.quantity : before.price.recurring.usage_type == 'metered' ? omit()
            : before.subscription.items.data[0].?quantity.orValue(1)
