# connections:
#   calcom: {use: calcom, auth: {bearer: "${CALCOM_API_KEY}"}}
# actions:
#   book_appointment: {use: calcom.create_booking}
#
# Use a key of the event type's host or owner: nobody else can list its bookings after a lost reply. Give the ids
# of recurring event types as `vars: {recurring: [ID]}`, or a series that Cal.com saves only in part may read as refused.
connection: calcom
description: >-
  Book an appointment in Cal.com for one attendee at a free time. If the event type needs the host's approval, the
  booking stays pending until the host decides.
tested_against: a stateful fake

vars:
  recurring: []

input:
  type: object
  required: [event_type_id, start, attendee]
  properties:
    event_type_id:
      description: The numeric id of the event type, which sets the host and the length.
      type: integer
      minimum: 1
    start:
      description: When it starts, with an offset, such as 2027-03-02T15:00:00-05:00.
      type: string
      format: date-time
      maxLength: 40
    attendee:
      description: The person whom the appointment is for.
      type: object
      required: [name, email]
      properties:
        name: {description: Their full name., type: string, pattern: \S, maxLength: 200}
        email: {description: Their email address., type: string, pattern: '^[^@\s]+@[^@\s]+$', maxLength: 254}
        phone: {description: "Their phone number, as in +14155550123.", type: string, pattern: '^\+[1-9][0-9]{6,14}$'}
        time_zone:
          description: Their IANA time zone, such as America/New_York. By default the customer's, or else UTC.
          type: string
          pattern: ^[A-Za-z0-9_+/-]{1,64}$
    guests:
      description: The email addresses of other people to invite.
      type: array
      items: {type: string, pattern: '^[^@\s]+@[^@\s]+$', maxLength: 254}
      maxItems: 30
    length_minutes:
      description: The length, only for an event type that offers several.
      type: integer
      minimum: 1
      maximum: 1440
    notes:
      description: A note for the host.
      type: string
      maxLength: 1000

subject: booking for {{ fold(input.attendee.email) }} at {{ utc(input.start) }}
creates: booking {{ reference }}
duplicates:
  key: "[input.event_type_id, utc(input.start), fold(input.attendee.email)]"
  window: 1h

wording:
  attempt: >-
    book your appointment for
    {{ spoken_time(input.start, customer.timezone != '' ? customer.timezone : input.attendee.?time_zone.orValue('')) }}
  # The booking's id is 22 random characters, which nobody could take down by ear.
  confirmed: >-
    Your appointment is booked for
    {{ spoken_time(input.start, customer.timezone != '' ? customer.timezone : input.attendee.?time_zone.orValue('')) }}.
  follow_up: Please don't count on that time until it's confirmed.
  recovery: I can look for another time.
  details:
    - time: input.start
      zone: "customer.timezone != '' ? customer.timezone : input.attendee.?time_zone.orValue('')"
  proves:
    - that Cal.com holds an accepted booking of this event type, at this time, for this attendee and these guests
  does_not_prove:
    - that it is in the host's own calendar
    - that a confirmation email arrived
    - that later dates of a recurring series are booked

approval:
  when: "false"
  summary: Book event type {{ input.event_type_id }} for {{ input.attendee.email }} at {{ input.start }}

write:
  path: /bookings
  # Each endpoint has its own versions, and with none Cal.com silently falls back on an older format.
  headers: &version {cal-api-version: "2024-08-13"}
  json:
    eventTypeId: "{{ input.event_type_id }}"
    start: "{{ utc(input.start) }}"
    attendee:
      name: "{{ input.attendee.name }}"
      email: "{{ input.attendee.email }}"
      phoneNumber: "{{ input.attendee.phone }}"
      timeZone: "{{ input.attendee.?time_zone.orValue(customer.timezone != '' ? customer.timezone : 'UTC') }}"
    guests: "{{ input.guests }}"
    lengthInMinutes: "{{ input.length_minutes }}"
    bookingFieldsResponses: "{{ {'notes': input.notes} }}"
    # Cal.com has no idempotency key.
    metadata: {readback_effect: "{{ effect.id }}"}
  # A recurring event type answers with a list, earliest first.
  reference: "type(reply.body.data) == list ? reply.body.data[0].uid : reply.body.data.uid"
  # Cal.com saves a series date by date, and asks for a payment or a card after saving, so some errors leave a booking
  # behind. Only the first date is checked for a free host; a clash on a later one is 409. Seats are counted first.
  unknown_when: >-
    reply.status in [400, 409] && cel.bind(message, type(reply.body) == map ? reply.body.?error.?message.orValue('') : '',
      reply.status == 409 ? !message.contains('more seats left')
        : message.matches('(?i)payment|card')
          || (input.event_type_id in vars.recurring && !message.matches('already has booking|in the past| property ')))
  # 404 is an unknown event type, and a message about a "property" is from the validation of the request's format.
  internal_when: "!(reply.status in [400, 409]) || reply.body.error.message.contains(' property ')"
  detail: >-
    cel.bind(message, reply.body.error.message,
      message.contains('already has booking') ? 'That time is not available'
        : message.contains('more seats left') ? 'There are no seats left at that time'
        : message.contains('in the past') ? 'That time has already passed'
        : message.contains('minimum booking notice') ? 'That time is too soon or too far ahead'
        : message)

reads:
  - name: booking
    path: /bookings/{{ reference }}
    headers: *version
    # The outer `status` is the call's, not the booking's.
    record: response.body.data
    # Rescheduling cancels the booking and makes another. That is a different time, not a failure to book again after.
    # A recurring or seated booking does not say whether it was rescheduled, so its cancellation is never a failure.
    failed_when: >-
      record.status == 'rejected' || (record.status == 'cancelled' && record.?rescheduledToUid.orValue(null) == null
        && record.?recurringBookingUid.orValue(null) == null
        && size(record.attendees) > 0 && !record.attendees.exists(one, has(one.seatUid)))
    # `pending`, `awaiting_host` and anything new wait.
    done_when: record.status in ['accepted', 'cancelled']
    detail: >-
      {'rejected': 'The host declined the booking', 'cancelled': 'The booking was canceled',
       'pending': 'The host has yet to accept the booking'}[record.status]
    expect:
      - field: start
        label: time
        observed: "record.status == 'accepted' ? record.start : dyn(null)"
        equals: input.start
        as: instant
      - {field: event_type_id, label: kind of appointment, observed: record.eventType.id, equals: input.event_type_id}
      - field: attendee
        # An event with seats may hide who has them.
        observed: >-
          size(record.attendees) == 0 ? cannot_check('the attendees are hidden')
            : record.attendees.map(attendee, fold(attendee.email))
        equals: "[fold(input.attendee.email)]"
        as: contains
      # Cal.com silently drops some guests, and `guests` only repeats the request. An invited one attends or hosts.
      - field: guests
        label: guest list
        when: size(record.attendees) > 0
        observed: (record.attendees + record.?hosts.orValue([])).map(person, fold(person.?email.orValue('')))
        equals: input.guests.map(guest, fold(guest))
        as: contains
      - {field: length_minutes, label: length, observed: record.duration, equals: input.length_minutes, as: decimal}
      # A booking with seats has no answers of its own.
      - field: notes
        label: note
        when: has(record.bookingFieldsResponses)
        observed: record.bookingFieldsResponses.?notes.orValue(null)
        equals: input.notes
        as: text

lookup:
  path: /bookings
  headers: *version
  # By the slot, not by the time of creation: a seat joins a booking that may be much older.
  query:
    eventTypeId: "{{ input.event_type_id }}"
    afterStart: "{{ utc(int(unix(input.start)) - 60) }}"
    beforeEnd: "{{ utc(int(unix(input.start)) + 90000) }}"
    take: 100
  items: page.data
  where: unix(item.start) == unix(input.start)
  # A seat keeps its metadata on its attendee.
  match: >-
    ([item] + item.?attendees.orValue([])).exists(holder, type(holder.?metadata.orValue(null)) == map
      && holder.metadata.?readback_effect.orValue('') == effect.id)
  reference: item.uid
  next: {when: size(page.data) >= 100, offset: skip}

webhook:
  # A rescheduled booking's event carries the new uid, and names the old one.
  references: "['uid', 'rescheduleUid'].filter(name, name in webhook.body.payload).map(name, webhook.body.payload[name])"
  effects: webhook.body.payload.metadata.readback_effect

# Booking needs no key at all, but listing does.
probe: {path: /bookings, headers: *version, query: {take: 1}}

# A host may take a while to approve, and may cancel long after.
timing: {settle: 3s, poll_max: 2m, deadline: 1h, watch: [10s, 5m, 1h, 6h, 1d], send_within: 2m}
