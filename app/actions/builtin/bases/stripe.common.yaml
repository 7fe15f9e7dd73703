# What Stripe's actions share.
connection: stripe
tested_against: a stateful fake

vars:
  # Stripe's smallest unit is a hundredth, except for these. That holds for ISK, UGX, HUF and TWD too.
  decimals: {bif: 0, clp: 0, djf: 0, gnf: 0, jpy: 0, kmf: 0, krw: 0, mga: 0, pyg: 0, rwf: 0, vnd: 0, vuv: 0, xaf: 0,
    xof: 0, xpf: 0, bhd: 3, jod: 3, kwd: 3, omr: 3, tnd: 3}
  # Stripe's codes in a customer's words. Its own messages hold ids, and are not read out.
  reasons: {}

wording:
  follow_up: I'm keeping track of it, so there's no need to ask again.

write:
  # 409 is the same key still running, and 424 a failure somewhere behind Stripe.
  unknown_when: >-
    reply.status >= 400 && reply.status != 429 && (reply.status in [409, 424]
      || reply.headers[?'stripe-should-retry'].orValue('') == 'true'
      || reply.body.error.type in ['idempotency_error', 'api_error'])
  throttled_when: reply.status == 400 && reply.body.error.?code.orValue('') == 'rate_limit'
  internal_when: >-
    !(reply.status in [400, 402, 404]) || reply.body.error.?code.orValue('')
      in ['balance_insufficient', 'insufficient_funds', 'livemode_mismatch', 'parameter_missing', 'parameter_unknown']
  detail: >-
    vars.reasons[?reply.body.error.?code.orValue('')].orValue('The payment provider refused the request')
      + '. Stripe says: ' + reply.body.error.message
