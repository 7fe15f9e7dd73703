# connections:
#   hubspot: {use: hubspot, auth: {bearer: "${HUBSPOT_TOKEN}"}}
# actions:
#   create_contact: {use: hubspot.create_contact}
#
# The token needs the scopes crm.objects.contacts.write and crm.objects.contacts.read.
use: hubspot.contact
description: >-
  Add a new contact to HubSpot. It is refused if a contact already has the email address, and never changes that one.

input:
  type: object
  # Without an email address nothing stops a duplicate, and nothing finds the contact after a lost reply.
  required: [email]
  properties:
    email:
      description: The contact's email address.
      type: string
      pattern: ^[^@\s]+@[^@\s]+$
      maxLength: 254
    properties:
      description: >-
        Other values by internal property name, such as firstname, lastname, phone, company and jobtitle. Choices take
        internal ids, not labels. Dates are ISO 8601, and a multiple choice is a list.
      type: object
      maxProperties: 100
      propertyNames: {pattern: "^[a-z0-9_]{1,100}$", not: {const: email}}
      additionalProperties:
        type: [string, number, boolean, array]
        maxLength: 65536
        items: {type: string, pattern: "^[^;]+$"}
        maxItems: 100

subject: contact {{ fold(input.email) }}
creates: contact {{ reference }}
duplicates:
  key: fold(input.email)

wording:
  attempt: add {{ input.email }} as a contact
  confirmed: I've added {{ input.email }} as a contact.
  proves:
    - that the contact exists, with this email address and every value that was set
  does_not_prove:
    - that the email address works
    - that the contact is subscribed to anything
    - that anyone will get in touch

approval:
  when: "false"
  summary: Add {{ input.email }} as a contact

write:
  path: /crm/objects/{{ vars.api_version }}/contacts
  # HubSpot takes and returns every value as a string.
  json: {properties: "{{ string_values(merge(input.?properties.orValue({}), {'email': input.email})) }}"}
  reference: reply.body.id

reads:
  - name: contact
    path: /crm/objects/{{ vars.api_version }}/contacts/{{ reference }}
    # Unless they are named, only a default set of properties comes back.
    query: {properties: "{{ (['email'] + keys(input.?properties.orValue({}))).join(',') }}"}
    # A 404 that is a page of HTML is HubSpot's own if it has this header.
    missing_when: &missing >-
      response.status == 404 && (type(response.body) != string || 'x-hubspot-correlation-id' in response.headers)
    expect:
      - {field: email, label: email address, observed: record.properties.email, equals: input.email, as: casefold}
      # A property with no value is null, which differs. One that is left out of the answer stays unchecked.
      - fields: input.properties
        observed: record.properties[field]
        # HubSpot gives a bare website a scheme.
        equals: >-
          field == 'website' && record.properties[field] == 'http://' + string(value) ? record.properties[field] : value
        as: loose
        field_as: {phone: phone, mobilephone: phone, fax: phone}
        label: "{{ vars.labels[?field].orValue(spoken_name(field)) }}"

# A marker would need a custom property, and search trails writes. So the contact is fetched by its address, and
# counts only if it is newer than the attempt.
lookup:
  path: /crm/objects/{{ vars.api_version }}/contacts/{{ input.email.lowerAscii() }}
  query: {idProperty: email, properties: email}
  missing_when: *missing
  items: "[page]"
  match: fold(item.properties.email) == fold(input.email)
  created: item.createdAt
  reference: item.id

webhook:
  references: >-
    webhook.body.filter(event, has(event.objectId)
      && (event.subscriptionType.startsWith('contact.') || event.?objectTypeId.orValue('') == '0-1'))
      .map(event, string(event.objectId))
