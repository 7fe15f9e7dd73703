# What GitHub's actions share.
connection: github
tested_against: emulate 0.12.2 and a stateful fake

input:
  type: object
  properties:
    owner:
      description: The user or organisation that owns the repository, such as `acme` in acme/website.
      type: string
      pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
      maxLength: 100
    repo:
      description: The repository's name without its owner, such as `website` in acme/website.
      type: string
      pattern: ^[A-Za-z0-9_.-]+$
      maxLength: 100

write:
  # A repository that was renamed, or an issue that was transferred, answers with a redirect and does nothing.
  rejected_when: reply.status in [301, 307]
  # A rate limit may come as 403.
  throttled_when: >-
    reply.status == 403 && ('retry-after' in reply.headers
      || reply.headers[?'x-ratelimit-remaining'].orValue('') == '0'
      || reply.body.message.lowerAscii().contains('rate limit'))
  retry_after: >-
    'retry-after' in reply.headers ? double(reply.headers['retry-after'])
      : reply.headers[?'x-ratelimit-remaining'].orValue('') == '0'
        ? double(reply.headers['x-ratelimit-reset']) - unix(reply.headers['date'])
      : 60.0
  # 404 is also the answer for a private repository that the token cannot see.
  internal_when: "!(reply.status in [410, 422])"
  detail: >-
    size(reply.body.?errors.orValue([])) == 0 ? reply.body.message
      : type(reply.body.errors[0]) == string ? reply.body.errors[0]
      : has(reply.body.errors[0].message) ? reply.body.errors[0].message
      : has(reply.body.errors[0].field) ? 'The ' + reply.body.errors[0].field + ' could not be accepted'
      : reply.body.message

# Write access to issues always includes reading them, so it is enough that the token is live.
probe: {path: /rate_limit}

# The watch is short, since editing, relabelling and reassigning are the normal course of triage.
timing: {settle: 3s, deadline: 10m, watch: [10s, 1m]}
