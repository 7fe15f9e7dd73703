# What the changes to a Stripe subscription share. Its id is known, so a lost reply needs no look-up.
use: stripe.common

input:
  type: object
  required: [subscription]
  properties:
    subscription:
      description: The Stripe id of the subscription (sub_...).
      type: string
      pattern: ^sub_[A-Za-z0-9_]+$
      maxLength: 255
    customer:
      description: The Stripe id of the customer who is asking (cus_...). Nothing is changed if it is not theirs.
      type: string
      pattern: ^cus_[A-Za-z0-9_]+$
      maxLength: 255

subject: subscription {{ input.subscription }}
replaces: true

wording:
  recovery: I can ask a colleague to look at the subscription.

write:
  path: /v1/subscriptions/{{ input.subscription }}

probe: {path: /v1/subscriptions, query: {limit: 1}}

# There are no webhook cues, and the watch is short: customers go on to change a subscription themselves.
timing: {settle: 3s, deadline: 10m, watch: [10s, 5m, 1h]}
