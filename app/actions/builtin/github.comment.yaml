# connections:
#   github: {use: github, auth: {bearer: "${GITHUB_TOKEN}"}}
# actions:
#   comment: {use: github.comment}
#
# The token needs write access to issues, or to pull requests for a comment on one.
use: github.common
description: >-
  Add a comment to a GitHub issue or pull request. Every call makes another comment and notifies its subscribers.

input:
  required: [owner, repo, number, body]
  properties:
    number: {description: The number of the issue or pull request., type: integer, minimum: 1}
    body:
      description: The comment, in Markdown.
      type: string
      pattern: \S
      # GitHub's limit is 65,536, which has to hold the marker too.
      maxLength: 65000

subject: "{{ input.owner.lowerAscii() }}/{{ input.repo.lowerAscii() }}#{{ input.number }}"
duplicates:
  key: "[fold(input.owner), fold(input.repo), input.number, fold(input.body)]"
  # A model that tries again rewords the text.
  in_doubt: "[effect.conversation, fold(input.owner), fold(input.repo), input.number]"

wording:
  attempt: add the comment to issue {{ input.number }}
  confirmed: The comment is on issue {{ input.number }}.
  follow_up: I'm keeping track of it, so there's no need to ask again.
  recovery: I can pass the details to a colleague instead.
  proves:
    - that the issue has a comment with this text
  does_not_prove:
    - that anyone was notified or has read it
    - that the customer can see the issue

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
      # A token with push access could still comment, against the maintainers' wish.
      - {that: "!record.locked", else: The issue is locked}

approval:
  when: "false"
  summary: Comment on {{ input.owner }}/{{ input.repo }}#{{ input.number }}, “{{ before.issue.title }}”

write:
  path: &comments /repos/{{ input.owner }}/{{ input.repo }}/issues/{{ input.number }}/comments
  # GitHub has no idempotency key. The HTML comment is the marker: hidden when rendered, kept in the raw text.
  json: {body: "{{ input.body }}\n\n<!-- readback:{{ effect.id }} -->"}
  reference: reply.body.id

reads:
  - name: comment
    path: /repos/{{ input.owner }}/{{ input.repo }}/issues/comments/{{ reference }}
    throttled_when: *limited
    missing_when: *missing
    expect:
      - {field: body, label: text, observed: record.body, equals: input.body, as: contains}
      - {field: number, label: issue, observed: "cel.bind(parts, record.issue_url.split('/'), int(parts[size(parts) - 1]))", equals: input.number}

lookup:
  path: *comments
  # Five minutes allow for a difference between the clocks.
  query: {since: "{{ utc(int(unix(effect.sent_at)) - 300) }}", per_page: 100}
  throttled_when: *limited
  items: page
  # On a line of its own at the very end, so that a later comment which quotes this one is not taken for it.
  match: item.body.trim().endsWith('\n<!-- readback:' + effect.id + ' -->')
  reference: item.id
  next: {link: true}
  audit: true

webhook:
  references: string(webhook.body.comment.id)
