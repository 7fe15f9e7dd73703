# connections:
#   stripe: {use: stripe, auth: {bearer: "${STRIPE_KEY}"}}
# actions:
#   pause_subscription: {use: stripe.pause_subscription}
#
# This pauses the collection of payments. The subscription's status stays as it is, so whether the service goes on is
# up to your own system.
use: stripe.subscription
description: >-
  Pause the payments of a Stripe subscription, until a given time or until somebody resumes them.

vars:
  # What becomes of the invoices of the pause. The other values are keep_as_draft and mark_uncollectible.
  behavior: void

input:
  properties:
    resumes_at:
      description: When payments start again, with an offset, such as 2027-03-02T00:00:00-05:00. Leave it out for no end.
      type: string
      format: date-time
      maxLength: 40

duplicates:
  key: "[input.subscription, has(input.resumes_at) ? utc(input.resumes_at) : '']"

wording:
  attempt: pause the payments for your subscription
  confirmed: >-
    {{ has(input.resumes_at)
      ? phrase('Payments for your subscription are paused until {1}', [spoken_time(input.resumes_at, customer.timezone)])
      : phrase('Payments for your subscription are paused') }}.
  details: [{time: input.resumes_at, zone: customer.timezone}]
  proves:
    - that Stripe collects no new invoices of the subscription, until this time if one was given
  does_not_prove:
    - that invoices from before the pause will not be collected
    - that the service or deliveries stop

before:
  - name: subscription
    path: &subscription /v1/subscriptions/{{ input.subscription }}
    missing: The subscription could not be found
    require:
      - {that: "!has(input.customer) || record.customer == input.customer", else: The subscription belongs to another account}
      - {that: "!(record.status in ['canceled', 'incomplete_expired'])", else: The subscription has already ended}
      - {that: "!has(input.resumes_at) || unix(input.resumes_at) > unix(effect.created_at)", else: That time has already passed}

approval:
  when: "false"
  summary: >-
    Pause the payments of subscription {{ input.subscription }} of {{ before.subscription.customer }},
    {{ has(input.resumes_at) ? 'until ' + input.resumes_at : 'with no end' }}

write:
  form:
    pause_collection: {behavior: "{{ vars.behavior }}", resumes_at: "{{ int(unix(input.resumes_at)) }}"}

reads:
  - name: subscription
    path: *subscription
    # A pause that has run its course leaves no trace.
    unavailable_when: >-
      has(input.resumes_at) && record.pause_collection == null && unix(response.headers.date) >= unix(input.resumes_at)
    expect:
      - field: pause_collection
        label: pause
        observed: "record.pause_collection == null ? dyn(null) : record.pause_collection.behavior"
        equals: vars.behavior
      - field: resumes_at
        label: end of the pause
        when: record.pause_collection != null
        observed: record.pause_collection.?resumes_at.orValue(null)
        equals: "has(input.resumes_at) ? dyn(int(unix(input.resumes_at))) : dyn(null)"
