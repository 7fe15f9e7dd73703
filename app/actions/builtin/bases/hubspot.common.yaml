# What HubSpot's actions share.
connection: hubspot
tested_against: a stateful fake

vars:
  # From this version on, HubSpot applies the account's validation rules to a write. The v3 paths end in September 2027.
  api_version: "2026-09"

write:
  # 423 is a locked record, and 477 an account that is being moved.
  throttled_when: reply.status in [423, 477]
  # A 429 need not say how long to wait. The limit's window is 10 s.
  retry_after: "double(reply.headers[?'retry-after'].orValue(reply.status == 423 ? '2' : '10'))"
  # The 409 for a known address names the other contact's id. Only the first sentence is spoken.
  detail: >-
    cel.bind(message, size(reply.body.?errors.orValue([])) > 0 ? reply.body.errors[0].message : reply.body.message,
      (message.matches('^Contact already exists')
        ? 'There is already a contact with that address. HubSpot says: ' : '') + message)

probe: {path: "/crm/objects/{{ vars.api_version }}/contacts", query: {limit: 1}}

timing: {settle: 3s, deadline: 10m, watch: [10s, 1m, 5m]}
