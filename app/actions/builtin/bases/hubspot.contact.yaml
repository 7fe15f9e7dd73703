# What the actions on a HubSpot contact's properties share.
use: hubspot.common

vars:
  # How properties are spoken of. Any other is spoken as its name.
  labels:
    email: email address
    firstname: first name
    lastname: last name
    phone: phone number
    mobilephone: mobile number
    company: company
    address: street address
    city: city
    zip: postal code
    jobtitle: job title
    lifecyclestage: lifecycle stage
    hubspot_owner_id: owner
    hs_lead_status: lead status

wording:
  follow_up: I'm still checking whether the details were saved.
  recovery: I can ask a colleague to look at the contact details.
