# connections:
#   slack: {use: slack, auth: {bearer: "${SLACK_BOT_TOKEN}"}}
#
# An app with token rotation uses auth: {oauth: {client_id, client_secret, refresh_token}} instead.
# For the Events API, add webhook: {secret: "${SLACK_SIGNING_SECRET}"}
base_url: https://slack.com/api
auth:
  oauth: {token_url: "https://slack.com/api/oauth.v2.access"}
# Slack says with a 200 that a rotating token has run out.
expired_when: response.status == 200 && response.body.?error.orValue('') == 'token_expired'
timeout: 15s
# About one post a second, and 50 reads a minute. Slack allows far fewer reads to an app that is distributed
# outside its Marketplace, so use an app of your own workspace.
limits: {concurrency: 5, rate: 100, per: 1m}
webhook: {scheme: slack}
# Slack names the token's scopes in a header, and reading back needs one of the history scopes.
probe:
  method: POST
  path: /auth.test
  unavailable_when: "!record.ok || !response.headers[?'x-oauth-scopes'].orValue('').contains(':history')"
