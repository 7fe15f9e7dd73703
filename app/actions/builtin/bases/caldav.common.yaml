# What the CalDAV actions share.
connection: caldav
tested_against: Radicale 3.9.3 and a stateful fake

# The changes to one event go in order, and a later one explains why an earlier one no longer shows.
replaces: true

wording:
  follow_up: I'm keeping track of it, so there's no need to ask again.
  recovery: I can ask a colleague to arrange it with you.

write:
  method: PUT
  # 423 is a locked resource.
  throttled_when: reply.status == 423
  internal_when: reply.status != 412
  detail: >-
    reply.status == 412 ? 'The event has just been changed by someone else'
      : 'The calendar refused the request. It answers ' + string(reply.status)

probe:
  method: PROPFIND
  path: /
  headers: {Depth: "0"}
  body:
    type: application/xml
    text: <propfind xmlns="DAV:"><prop><resourcetype/></prop></propfind>
  unavailable_when: "!xml(record, ['propstat']).multistatus.response.propstat.exists(one, has(one.prop.resourcetype.calendar))"

# CalDAV has no webhooks. The watch ends after a day, since people move meetings.
timing: {settle: 3s, watch: [30s, 10m, 1h, 1d]}
