# connections:
#   stripe: {use: stripe, auth: {bearer: "${STRIPE_KEY}"}}
# actions:
#   cancel_subscription: {use: stripe.cancel_subscription}
use: stripe.subscription
description: >-
  Cancel a Stripe subscription at the end of its current billing period. It stays in force until then, and nothing is
  refunded.
tested_against: localstripe 1.15.10 and a stateful fake

duplicates:
  key: input.subscription

wording:
  attempt: cancel your subscription
  confirmed: Your subscription is canceled, and ends on {{ spoken_time(record.ends_at, customer.timezone) }}.
  proves:
    - that Stripe will not renew the subscription
  does_not_prove:
    - that anything was refunded
    - that open invoices and usage so far will not be charged
    - that the customer has no other subscription

before:
  - name: subscription
    path: &subscription /v1/subscriptions/{{ input.subscription }}
    missing: The subscription could not be found
    require:
      - {that: "!has(input.customer) || record.customer == input.customer", else: The subscription belongs to another account}
      - {that: "!(record.status in ['canceled', 'incomplete_expired'])", else: The subscription has already ended}
      - {that: "!record.cancel_at_period_end", else: The subscription is already set to end}

approval:
  when: "false"
  summary: Cancel subscription {{ input.subscription }} of {{ before.subscription.customer }} at the end of its period

write:
  form: {cancel_at_period_end: true}

reads:
  - name: subscription
    path: *subscription
    # Since 2025 the period is each item's, and no longer the subscription's.
    record: >-
      merge(record, {'ends_at': [record.?ended_at.orValue(null), record.?cancel_at.orValue(null),
        record.?current_period_end.orValue(null), record.items.data[?0].?current_period_end.orValue(null)]
        .filter(time, time != null)[?0].orValue(null)})
    expect:
      - field: cancel_at_period_end
        label: cancellation
        observed: record.cancel_at_period_end || record.status == 'canceled'
        equals: "true"
