keys:
  - {name: bench, tenant: bench, role: operator, token: bench-token-0123456789}
  - {name: noisy, tenant: noisy, role: agent, token: noisy-token-0123456789}

connections:
  stub: &stub {base_url: "${PROVIDER_URL}", auth: {bearer: stub-token-0123456789}, timeout: 30s}
  slow: {<<: *stub, base_url: "${PROVIDER_URL}/slow", limits: {concurrency: 1000}}
  hung: {<<: *stub, base_url: "${PROVIDER_URL}/hang", timeout: 10s}
  shaky: {<<: *stub, base_url: "${PROVIDER_URL}/shaky", limits: {rate: 600}}

actions:
  # One write and one read, like the peers.
  book: &book
    connection: stub
    input:
      type: object
      required: [order, slot, price]
      properties: {order: {type: string}, slot: {type: string, format: date-time}, price: {type: number}}
    subject: "order {{ input.order }}"
    wording:
      attempt: "book a visit for order {{ input.order }}"
      confirmed: "Your visit is booked, under number {{ reference }}."
    write:
      path: /records
      json: {order: "{{ input.order }}", slot: "{{ input.slot }}", price: "{{ input.price }}", marker: "{{ effect.id }}"}
      reference: reply.body.id
    reads:
      - name: booking
        path: "/records/{{ reference }}"
        done_when: record.status == 'done'
        failed_when: record.status == 'refused'
        expect:
          - {field: order, observed: record.order, equals: input.order}
          - {field: slot, observed: record.slot, equals: input.slot, as: instant}
          - {field: price, observed: record.price, equals: input.price, as: decimal}
    timing: {watch: []}

  # Each effect is also read again in the background while the load goes on.
  book_watched: {<<: *book, timing: {watch: [500ms]}}
  book_slow: {<<: *book, connection: slow}
  book_hung: {<<: *book, connection: hung}
  book_shaky: {<<: *book, connection: shaky, timing: {watch: [], deadline: 1h}}
  book_watched_later: {<<: *book, timing: {watch: [30d]}}
  book_on_approval: {<<: *book, approval: {expires: 30d}}
  book_unfinished:
    <<: *book
    reads: [{name: booking, path: "/records/{{ reference }}", done_when: record.status == 'never'}]
