# connections:
#   stripe: {use: stripe, auth: {bearer: "${STRIPE_KEY}"}}
# actions:
#   credit_balance: {use: stripe.credit_balance}
use: stripe.common
description: >-
  Add a credit to a Stripe customer's balance, which lowers their next invoices. No money is paid out.

vars:
  reasons:
    resource_missing: The account could not be found

input:
  type: object
  required: [customer, amount, currency]
  properties:
    customer:
      description: The Stripe id of the customer (cus_...).
      type: string
      pattern: ^cus_[A-Za-z0-9_]+$
      maxLength: 255
    amount:
      description: "The credit, in the currency's smallest unit: 1250 is $12.50, but 1,250 yen."
      type: integer
      minimum: 1
      maximum: 999999999999
    currency:
      description: The three-letter code of the currency that the customer is billed in, such as usd.
      type: string
      pattern: ^[A-Za-z]{3}$
    description:
      description: What the credit is for. The customer may see it.
      type: string
      pattern: \S
      maxLength: 350

subject: balance of {{ input.customer }}
duplicates:
  key: "[input.customer, input.amount, input.currency.lowerAscii()]"
  window: 24h
  in_doubt: input.customer
  second: approval

wording:
  attempt: >-
    add a credit of
    {{ money_minor(input.amount, input.currency, customer.locale, vars.decimals[?input.currency.lowerAscii()].orValue(2)) }}
    to your account
  confirmed: >-
    I've added a credit of
    {{ money_minor(-record.amount, record.currency, customer.locale, vars.decimals[?record.currency].orValue(2)) }}
    to your account. It counts toward future invoices.
  recovery: I can ask a colleague to look at your account.
  details:
    - amount: input.amount
      currency: input.currency
      units: minor
      decimals: vars.decimals[?input.currency.lowerAscii()].orValue(2)
  proves:
    - that Stripe has recorded a credit of this amount on this customer's balance
  does_not_prove:
    - that any money was paid back
    - that an invoice which is already open will be lower
    - that nobody gave another credit for the same reason

before:
  - name: account
    path: /v1/customers/{{ input.customer }}
    # A deleted customer still answers.
    record: >-
      record.?deleted.orValue(false) ? dyn(null)
        : dyn({'email': record.?email.orValue(null), 'currency': record.?currency.orValue(null)})
    missing: The account could not be found
    require:
      # Stripe would take it, and keep it in a balance that the customer's invoices never draw on.
      - that: record.currency == null || record.currency == input.currency.lowerAscii()
        else: The account is billed in another currency

approval:
  when: "false"
  summary: >-
    Credit {{ money_minor(input.amount, input.currency, '', vars.decimals[?input.currency.lowerAscii()].orValue(2)) }}
    to {{ input.customer }}{{ before.account.email == null ? '' : ' (' + before.account.email + ')' }}

write:
  path: &transactions /v1/customers/{{ input.customer }}/balance_transactions
  form:
    # A positive amount would be a debt.
    amount: "{{ -input.amount }}"
    currency: "{{ input.currency.lowerAscii() }}"
    description: "{{ input.description }}"
    metadata: {readback_effect: "{{ effect.id }}"}
  # Stripe keeps a key for at least 24 hours, and answers a repeat with the first result, even a 500.
  idempotency: {replay_within: 10m}
  reference: reply.body.id

reads:
  - name: credit
    path: /v1/customers/{{ input.customer }}/balance_transactions/{{ reference }}
    expect:
      - {field: amount, observed: -record.amount, equals: input.amount}
      - {field: currency, observed: record.currency, equals: input.currency, as: casefold}
      - {field: description, observed: "record.?description.orValue(null)", equals: input.description, as: text}

# The list has no filter on metadata. Five minutes allow for a difference between the clocks.
lookup:
  path: *transactions
  query: {created: {gte: "{{ int(unix(effect.sent_at)) - 300 }}"}, limit: 100}
  items: page.data
  where: type(item.?metadata.orValue(null)) == map
  match: item.metadata.?readback_effect.orValue('') == effect.id
  reference: item.id
  next:
    when: page.has_more
    query: {starting_after: "{{ page.data[size(page.data) - 1].id }}"}
  audit: true

probe: {path: /v1/customers, query: {limit: 1}}

# A balance transaction cannot be deleted, and its amount cannot change.
timing: {deadline: 15m, watch: [10s, 15m]}
