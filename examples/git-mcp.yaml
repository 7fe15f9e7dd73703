# Guards mcp-server-git. Each of its tools is sent at most once, and a commit is also read back from the log.
# docs/mcp-providers.md walks through it.
#
#   pip install mcp-server-git
#   export AGENT_TOKEN=... REPO=/path/to/a/repository
#   readback-gateway serve --config examples/git-mcp.yaml
keys:
  - {name: coding-agent, tenant: acme, role: agent, token: "${AGENT_TOKEN}"}

connections:
  repo:
    mcp:
      command: [mcp-server-git, --repository, "${REPO}"]
      env: {PATH: "${PATH}", HOME: "${HOME}"}
    expose: true

actions:
  repo.git_commit:
    connection: repo
    description: Commit the staged changes.
    vars: {repo: "${REPO}"}
    input:
      type: object
      required: [message]
      properties:
        message: {type: string, pattern: '^[^\r\n]+$', maxLength: 200, description: One line.}

    write:
      tool: git_commit
      arguments: {repo_path: "{{ vars.repo }}", message: "{{ input.message }}\n\nEffect: {{ effect.id }}"}
      reference: reply.text.split('with hash ')[1].substring(0, 40)
      rejected_when: reply.is_error && reply.text.contains('No changes staged')
      detail: "'Nothing is staged'"

    # The log is text, with one entry after each "Commit: ".
    reads:
      - name: commit
        tool: git_log
        arguments: &since_the_write
          repo_path: "{{ vars.repo }}"
          start_timestamp: "{{ utc(int(unix(effect.sent_at)) - 300) }}"
          max_count: 5000
        record: >-
          dyn(response.text.split('\nCommit: ').filter(entry, entry.startsWith(reference)))[?0].orValue(null)
        expect:
          - {field: message, observed: record, equals: input.message, as: contains}

    lookup:
      tool: git_log
      arguments: *since_the_write
      items: >-
        response.text.split('\nCommit: ')
      match: "item.contains('\\nEffect: ' + effect.id)"
      reference: item.substring(0, 40)

    wording:
      attempt: commit the changes
      confirmed: The changes are committed as {{ reference.substring(0, 7) }}.
      does_not_prove: [that the commit has been pushed]
