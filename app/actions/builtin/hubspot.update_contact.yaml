# connections:
#   hubspot: {use: hubspot, auth: {bearer: "${HUBSPOT_TOKEN}"}}
# actions:
#   update_contact: {use: hubspot.update_contact}
#
# The token needs the scopes crm.objects.contacts.write and crm.objects.contacts.read.
use: hubspot.contact
description: >-
  Set properties of an existing HubSpot contact, such as their phone number or address. Other properties stay as they are.

input:
  type: object
  required: [contact_id, properties]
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
    properties:
      description: >-
        New values by internal property name, such as {"phone": "+14155550123"}. Choices take internal ids, not labels.
        Dates are ISO 8601, a multiple choice is a list, and null clears a value.
      type: object
      minProperties: 1
      maxProperties: 100
      propertyNames: {pattern: "^[a-z0-9_]{1,100}$"}
      additionalProperties:
        type: [string, number, boolean, array, "null"]
        maxLength: 65536
        items: {type: string, pattern: "^[^;]+$"}
        maxItems: 100

subject: contact {{ input.contact_id }}
replaces: true
changes: "{{ input.contact_id }}"
duplicates:
  key: "[input.contact_id, string_values(input.properties)]"

wording:
  attempt: update the contact details
  confirmed: >-
    I've updated the {{ size(input.properties) > 5 ? phrase('details')
      : spoken_list(keys(input.properties).map(name, phrase(vars.labels[?name].orValue(spoken_name(name))))) }}.
  proves:
    - that the contact holds every value that was set
  does_not_prove:
    - that a new email address or phone number works
    - that orders, billing or other systems use the new values
    - that a workflow or a person will not change the values again

before:
  - name: contact
    path: &contact /crm/objects/{{ vars.api_version }}/contacts/{{ input.contact_id }}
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
    Set {{ input.properties }} on contact
    {{ before.contact.email == null ? input.contact_id : before.contact.email }}

write:
  method: PATCH
  path: *contact
  # HubSpot takes and returns every value as a string.
  json: {properties: "{{ string_values(input.properties) }}"}

# The id is known, so a lost reply needs no look-up. An archived contact reads as 404.
reads:
  - name: contact
    path: *contact
    # Unless they are named, only a default set of properties comes back.
    query: {properties: "{{ keys(input.properties).join(',') }}"}
    missing_when: *missing
    expect:
      # A property with no value is null, which differs. One that is left out of the answer stays unchecked.
      - fields: input.properties
        observed: record.properties[field]
        # HubSpot gives a bare website a scheme.
        equals: >-
          field == 'website' && type(value) == string && record.properties[field] == 'http://' + value
            ? record.properties[field] : value
        as: loose
        field_as: {email: casefold, phone: phone, mobilephone: phone, fax: phone}
        label: "{{ vars.labels[?field].orValue(spoken_name(field)) }}"

webhook:
  subjects: >-
    webhook.body.filter(event, has(event.objectId)
      && (event.subscriptionType.startsWith('contact.') || event.?objectTypeId.orValue('') == '0-1'))
      .map(event, 'contact ' + string(event.objectId))

# Workflows and synced systems overwrite a value seconds or minutes after the write.
timing: {watch: [10s, 1m, 5m, 15m]}
