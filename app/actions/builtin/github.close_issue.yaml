# connections:
#   github: {use: github, auth: {bearer: "${GITHUB_TOKEN}"}}
# actions:
#   close_issue: {use: github.close_issue}
#
# The token needs write access to issues.
use: github.common
description: Close an open GitHub issue, as completed or as not planned. It does not close a pull request.

input:
  required: [owner, repo, number]
  properties:
    number: {description: The issue's number., type: integer, minimum: 1}
    reason: {description: "Why it is closed. By default, completed.", type: string, enum: [completed, not_planned]}

subject: "{{ input.owner.lowerAscii() }}/{{ input.repo.lowerAscii() }}#{{ input.number }}"
replaces: true
duplicates:
  key: "[fold(input.owner), fold(input.repo), input.number]"

wording:
  attempt: close issue {{ input.number }}
  confirmed: Issue {{ input.number }} is closed.
  follow_up: I'm keeping track of it, so there's no need to ask again.
  recovery: I can pass the details to a colleague instead.
  proves:
    - that the issue is closed, for this reason
  does_not_prove:
    - that the problem is fixed
    - that nobody will reopen it

before:
  - name: issue
    path: &issue /repos/{{ input.owner }}/{{ input.repo }}/issues/{{ input.number }}
    throttled_when: &limited >-
      response.status == 403 && ('retry-after' in response.headers
        || response.headers[?'x-ratelimit-remaining'].orValue('') == '0')
    # 410 is a deleted issue.
    missing_when: &missing response.status in [404, 410]
    accept: [301]
    missing: The issue could not be found
    require:
      - {that: response.status != 301, else: The issue has been moved}
      # The same call would close a pull request, unmerged.
      - {that: "record.?pull_request.orValue(null) == null", else: That number is a pull request}
      - {that: record.state == 'open', else: The issue is already closed}

approval:
  when: "false"
  summary: >-
    Close {{ input.owner }}/{{ input.repo }}#{{ input.number }}, “{{ before.issue.title }}”,
    as {{ input.?reason.orValue('completed') }}

write:
  method: PATCH
  path: *issue
  json: {state: closed, state_reason: "{{ input.?reason.orValue('completed') }}"}

# The number is known, so a lost reply needs no look-up.
reads:
  - name: issue
    path: *issue
    throttled_when: *limited
    missing_when: *missing
    expect:
      - {field: state, label: status, observed: record.state, equals: "'closed'"}
      - field: reason
        when: record.state == 'closed'
        observed: record.state_reason
        equals: input.?reason.orValue('completed')
