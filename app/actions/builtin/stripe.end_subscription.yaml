# connections:
#   stripe: {use: stripe, auth: {bearer: "${STRIPE_KEY}"}}
# actions:
#   end_subscription: {use: stripe.end_subscription}
use: stripe.subscription
description: >-
  End a Stripe subscription at once, without a refund or a credit for the unused time. It cannot be started again.
tested_against: localstripe 1.15.10 and a stateful fake

also_replaces: [cancel_at_period_end, pause_collection, resumes_at, price, quantity]
duplicates:
  key: input.subscription

wording:
  attempt: end your subscription now
  confirmed: Your subscription has ended.
  proves:
    - that Stripe has ended the subscription
  does_not_prove:
    - that anything was refunded
    - that pending invoice items will not be charged
    - that the customer has no other subscription

before:
  - name: subscription
    path: &subscription /v1/subscriptions/{{ input.subscription }}
    missing: The subscription could not be found
    require:
      - {that: "!has(input.customer) || record.customer == input.customer", else: The subscription belongs to another account}
      - {that: "!(record.status in ['canceled', 'incomplete_expired'])", else: The subscription has already ended}

approval:
  when: "false"
  summary: End subscription {{ input.subscription }} of {{ before.subscription.customer }} now, with no refund

write:
  method: DELETE

reads:
  - name: subscription
    path: *subscription
    expect:
      - {field: status, label: cancellation, observed: record.status, equals: "'canceled'"}
