# connections:
#   hubspot: {use: hubspot, auth: {bearer: "${HUBSPOT_TOKEN}"}}
# actions:
#   add_note: {use: hubspot.add_note}
#
# The token needs the scopes crm.objects.contacts.write and crm.objects.contacts.read.
use: hubspot.common
description: Add a note to a HubSpot contact's timeline. Only colleagues see it, and it notifies nobody.

input:
  type: object
  required: [contact_id, text]
  properties:
    contact_id:
      description: The contact's record id, in digits.
      type: string
      pattern: ^[1-9][0-9]{0,19}$
    current_email:
      description: The email address of the customer who is asking. Nothing is changed if the contact has another.
      type: string
      pattern: ^[^@\s]+@[^@\s]+$
      maxLength: 254
    text:
      description: The note, as plain text.
      type: string
      pattern: \S
      # HubSpot's limit is 65,536 characters of HTML, and escaping makes up to five of one.
      maxLength: 12000

subject: note on contact {{ input.contact_id }}
duplicates:
  key: "[input.contact_id, fold(input.text)]"
  # A model that tries again rewords the text.
  in_doubt: input.contact_id

wording:
  attempt: add a note to the contact record
  confirmed: I've added a note to the contact record.
  follow_up: I'm still checking whether the change was saved.
  recovery: I can pass the details to a colleague instead.
  proves:
    - that the contact has a note with this text
  does_not_prove:
    - that anyone was notified or has read it
    - that anyone will act on it

before:
  - name: contact
    path: /crm/objects/{{ vars.api_version }}/contacts/{{ input.contact_id }}
    query: {properties: email}
    # A 404 that is a page of HTML is HubSpot's own if it has this header.
    missing_when: &missing >-
      response.status == 404 && (type(response.body) != string || 'x-hubspot-correlation-id' in response.headers)
    record: "{'id': record.id, 'email': record.properties.?email.orValue(null)}"
    missing: The contact could not be found
    require:
      - that: "!has(input.current_email) || mailboxes(record.email) == mailboxes(input.current_email)"
        else: The contact details belong to someone else

approval:
  when: "false"
  summary: >-
    Add a note to contact {{ before.contact.email == null ? input.contact_id : before.contact.email }}

write:
  path: /crm/objects/{{ vars.api_version }}/notes
  json:
    properties:
      hs_timestamp: "{{ effect.created_at }}"
      hs_note_body: "{{ text_as_html(input.text) }}"
    # 202 is the link from a note to a contact.
    associations:
      - to: {id: "{{ before.contact.id }}"}
        types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 202}]
  reference: reply.body.id

reads:
  - name: note
    path: /crm/objects/{{ vars.api_version }}/notes/{{ reference }}
    query: {properties: hs_note_body, associations: contacts}
    missing_when: *missing
    expect:
      - field: text
        observed: "record.properties.hs_note_body == null ? '' : html_as_text(record.properties.hs_note_body)"
        equals: input.text
        as: text
      # The id of a contact that was merged leads to another, which the first read gave.
      - field: contact_id
        label: contact
        observed: record.?associations.?contacts.?results.orValue([]).map(one, one.id)
        equals: "[before.?contact.?id.orValue(input.contact_id)]"
        as: contains

# A marker would show in the note. So it is known by its text and its timestamp, which is the effect's own. Search trails
# writes, and the look-up is repeated until it catches up.
lookup:
  method: POST
  path: /crm/objects/{{ vars.api_version }}/notes/search
  json:
    filterGroups:
      - filters:
          - {propertyName: associations.contact, operator: EQ, value: "{{ before.contact.id }}"}
          - {propertyName: hs_timestamp, operator: GTE, value: "{{ string(int(unix(effect.created_at)) * 1000) }}"}
    properties: [hs_note_body, hs_timestamp]
    limit: 100
  items: page.results
  where: item.properties.hs_note_body != null && int(unix(item.properties.hs_timestamp)) == int(unix(effect.created_at))
  match: fold(html_as_text(item.properties.hs_note_body)) == fold(input.text)
  created: item.createdAt
  reference: item.id
  next:
    when: page.?paging.?next.?after.hasValue()
    json: {after: "{{ page.paging.next.after }}"}
