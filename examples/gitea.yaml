# A whole config with one action of its own, which files an issue in Gitea. docs/actions.md walks through it.
#
#   export AGENT_TOKEN=... GITEA_URL=https://git.example.com GITEA_TOKEN=... GITEA_OWNER=acme GITEA_REPO=website
#   readback-gateway serve --config examples/gitea.yaml
keys:
  - {name: support-agent, tenant: acme, role: agent, token: "${AGENT_TOKEN}"}

connections:
  gitea:
    base_url: ${GITEA_URL}/api/v1
    auth: {bearer: "${GITEA_TOKEN}"}

actions:
  file_issue:
    connection: gitea
    description: File a bug report in the issue tracker.
    vars: {owner: "${GITEA_OWNER}", repo: "${GITEA_REPO}"}
    input:
      type: object
      required: [title, body]
      properties:
        # Gitea cuts a longer title short, and still answers 201.
        title: {type: string, minLength: 1, maxLength: 250, description: A one-line summary.}
        body: {type: string, maxLength: 20000, description: "What went wrong, in Markdown."}
        labels: {type: array, items: {type: integer}, maxItems: 20, description: The ids of labels.}

    write:
      path: /repos/{{ vars.owner }}/{{ vars.repo }}/issues
      json:
        title: "{{ input.title }}"
        body: "{{ input.body }}\n\n<!-- {{ effect.id }} -->"
        labels: "{{ input.labels }}"
      reference: reply.body.number
      detail: reply.body.message

    reads:
      - name: issue
        path: /repos/{{ vars.owner }}/{{ vars.repo }}/issues/{{ reference }}
        expect:
          - {field: title, observed: record.title, equals: input.title, as: text}
          - {field: body, observed: record.body, equals: input.body, as: contains, label: description}
          - {field: labels, observed: "record.labels.map(label, label.id)", equals: input.labels, as: contains}

    lookup:
      path: /repos/{{ vars.owner }}/{{ vars.repo }}/issues
      query: {state: all, type: issues, limit: 50, since: "{{ utc(int(unix(effect.sent_at)) - 300) }}"}
      items: page
      match: item.body.endsWith('<!-- ' + effect.id + ' -->')
      reference: item.number
      next: {link: true}

    sweep:
      path: /repos/{{ vars.owner }}/{{ vars.repo }}/issues
      query: {state: all, type: issues, limit: 50, since: "{{ since }}"}
      items: page
      where: unix(item.created_at) >= unix(since)   # Gitea's `since` goes by the last change.
      reference: item.number
      marker: "item.body.endsWith(' -->') ? item.body.split('<!-- ').reverse()[0].replace(' -->', '') : ''"
      summary: "{{ item.title }}, by {{ item.user.login }}"
      next: {link: true}

    duplicates: {key: fold(input.title)}
    wording:
      attempt: file your report
      confirmed: Your report is filed, as number {{ reference }}.
      does_not_prove: [that anyone has read it]
    probe: {path: "/repos/{{ vars.owner }}/{{ vars.repo }}/issues", query: {limit: 1}}
