# What Google Calendar's actions share.
connection: google_calendar
tested_against: a stateful fake

vars:
  calendar: primary
  # Unless it is told to, Google notifies no guest. The other values are externalOnly and none.
  send_updates: all

# The changes to one event go in order, and a later one explains why an earlier one no longer shows.
replaces: true

wording:
  follow_up: I'm keeping track of it, so there's no need to ask again.
  recovery: I can ask a colleague to arrange it with you.

write:
  query: {sendUpdates: "{{ vars.send_updates }}"}
  throttled_when: >-
    reply.status == 403 && reply.body.error.errors.exists(e, e.reason in ['rateLimitExceeded', 'userRateLimitExceeded'])
  # 404 is the configured calendar.
  internal_when: "!(reply.status in [400, 412])"
  detail: >-
    (reply.status == 412 ? 'The event has just been changed by someone else. Google says: '
      : reply.body.error.?errors.orValue([]).exists(e, e.reason == 'timeRangeEmpty')
        ? 'The end is not after the start. Google says: ' : '') + reply.body.error.message

probe:
  path: /calendars/{{ vars.calendar }}/events
  query: {maxResults: 1}

# Google's push notices are unsigned and name no event. The watch ends after a day, since people move meetings.
timing:
  settle: 5s
  watch: [30s, 10m, 1h, 1d]
