# connections:
#   github: {use: github, auth: {bearer: "${GITHUB_TOKEN}"}}
# actions:
#   file_issue: {use: github.create_issue}
#
# The token needs write access to issues. Labels, assignees and a milestone also need push access.
use: github.common
description: >-
  File a new issue in a GitHub repository. Every call makes another issue and notifies the repository's watchers.

input:
  required: [owner, repo, title]
  properties:
    title:
      description: A one-line summary.
      type: string
      pattern: \S
      maxLength: 256
    body:
      description: The details, in Markdown.
      type: string
      # GitHub's limit is 65,536, which has to hold the marker too.
      maxLength: 65000
    labels:
      description: Names of labels to put on the issue.
      type: array
      items: {type: string, pattern: \S, maxLength: 50}
      maxItems: 100
    assignees:
      description: GitHub logins to assign the issue to, without the @.
      type: array
      items: {type: string, minLength: 1, maxLength: 100}
      maxItems: 10
    milestone:
      description: The number of a milestone, not its title.
      type: integer
      minimum: 1

subject: "{{ input.owner.lowerAscii() }}/{{ input.repo.lowerAscii() }}: {{ input.title }}"
duplicates:
  key: "[fold(input.owner), fold(input.repo), fold(input.title)]"
  # A model that tries again rewords the title. Without a conversation, that looks like anyone else's request.
  in_doubt: >-
    [effect.conversation in [null, ''] ? effect.id : effect.conversation, fold(input.owner), fold(input.repo)]

wording:
  attempt: file the issue
  confirmed: The issue is filed, as number {{ reference }}.
  follow_up: I'm still checking, and I can give you its number once it's confirmed.
  recovery: I can pass the details to a colleague instead.
  proves:
    - that the repository has the issue, with this title, text, labels, assignees and milestone
  does_not_prove:
    - that anyone was notified or has read it
    - that the customer can see the issue
    - that the problem will be fixed

approval:
  when: "false"
  summary: File “{{ input.title }}” in {{ input.owner }}/{{ input.repo }}

write:
  path: /repos/{{ input.owner }}/{{ input.repo }}/issues
  json:
    title: "{{ input.title }}"
    # GitHub has no idempotency key. The comment is the marker: hidden when rendered, kept in the raw text.
    body: "{{ has(input.body) ? input.body + '\\n\\n' : '' }}<!-- readback:{{ effect.id }} -->"
    labels: "{{ input.labels }}"
    assignees: "{{ input.assignees }}"
    milestone: "{{ input.milestone }}"
  # An issue is addressed by its number, not its id.
  reference: reply.body.number

reads:
  # Open and closed both mean that it was filed. A transferred issue answers 301, which changes no verdict.
  - name: issue
    path: /repos/{{ input.owner }}/{{ input.repo }}/issues/{{ reference }}
    throttled_when: &limited >-
      response.status == 403 && ('retry-after' in response.headers
        || response.headers[?'x-ratelimit-remaining'].orValue('') == '0')
    # 410 is a deleted issue.
    missing_when: response.status in [404, 410]
    expect:
      - {field: title, observed: record.title, equals: input.title, as: text}
      - {field: body, label: description, observed: record.body, equals: input.body, as: contains}
      # Without push access GitHub drops these three, and still answers 201. Automation may add more.
      - field: labels
        observed: "record.labels.map(label, fold(type(label) == string ? label : label.name))"
        equals: input.labels.map(label, fold(label))
        as: contains
      - field: assignees
        observed: "record.assignees == null ? [] : record.assignees.map(user, fold(user.login))"
        equals: input.assignees.map(login, fold(login))
        as: contains
      - field: milestone
        observed: "record.milestone == null ? dyn(null) : record.milestone.number"
        equals: input.milestone

# The list, because search is indexed late.
lookup:
  path: /repos/{{ input.owner }}/{{ input.repo }}/issues
  query:
    state: all
    # Five minutes allow for a difference between the clocks.
    since: "{{ utc(int(unix(effect.sent_at)) - 300) }}"
    sort: created
    direction: desc
    per_page: 100
  throttled_when: *limited
  items: page
  where: "!has(item.pull_request) && type(item.?body.orValue(null)) == string"
  # At the very end, so that a later issue which quotes this one is not taken for it.
  match: item.body.trim().endsWith('<!-- readback:' + effect.id + ' -->')
  reference: item.number
  next: {link: true}
  audit: true

webhook:
  references: string(webhook.body.issue.number)
