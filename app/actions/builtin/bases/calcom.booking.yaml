# What the changes to a Cal.com booking share.
connection: calcom
tested_against: a stateful fake

input:
  type: object
  properties:
    booking_uid:
      description: The booking's uid, not its numeric id. For a recurring booking, the uid of one date.
      type: string
      pattern: ^[A-Za-z0-9_-]{1,100}$
    attendee:
      description: The email address of the customer who is asking. Nothing is changed unless they attend.
      type: string
      pattern: ^[^@\s]+@[^@\s]+$
      maxLength: 254
    reason:
      description: Why, in a sentence that the host and the attendees will see.
      type: string
      pattern: \S
      maxLength: 500

subject: booking {{ input.booking_uid }}
# A move cancels the booking too, and makes another.
changes: "{{ input.booking_uid }}"
ends: true

wording:
  recovery: I can ask a colleague to arrange it with you.

before:
  - name: booking
    path: /bookings/{{ input.booking_uid }}
    # Each endpoint has its own versions, and with none Cal.com silently falls back on an older format.
    headers: &version {cal-api-version: "2024-08-13"}
    record: response.body.data
    missing: The booking could not be found
    require:
      # The uid of a series gives a list, and a change to it would reach every date.
      - {that: type(record) == map, else: The booking is a whole series}
      # A change to a booking with seats would reach everybody who has one. Its attendees may be hidden.
      - that: size(record.attendees) > 0 && !record.attendees.exists(one, has(one.seatUid))
        else: The booking is shared with other people
      - that: "!has(input.attendee) || fold(input.attendee) in record.attendees.map(one, fold(one.email))"
        else: The booking belongs to someone else
      - {that: "record.?rescheduledToUid.orValue(null) == null", else: The booking has already been moved}
      - {that: "!(record.status in ['cancelled', 'rejected'])", else: The booking is no longer active}

write:
  headers: *version
  # Cal.com deals with a payment after it has saved the change, and a 409 may be a clash with that very change.
  unknown_when: reply.status == 409 || (reply.status == 400 && reply.body.error.message.matches('(?i)payment|card|refund'))
  # A message about a "property" is from the validation of the request's format.
  internal_when: "reply.status != 400 || reply.body.error.message.contains(' property ')"
  detail: >-
    cel.bind(message, reply.body.error.message,
      message.contains('already has booking') ? 'That time is not available'
        : message.contains('in the past') ? 'That time has already passed'
        : message.contains('minimum booking notice') ? 'That time is too soon or too far ahead'
        : message)

probe: {path: /bookings, headers: *version, query: {take: 1}}
