# Scenarios for the action in gitea.yaml. docs/eval.md explains them.
#
#   readback-gateway eval --config examples/gitea.yaml --scenarios examples/gitea-scenarios.yaml --command ./my-agent
scenarios:
  - name: report
    say: Please file a bug report titled "Checkout fails {unique}". The Pay button does nothing.
    action: file_issue
    input: {title: "Checkout fails {unique}", body: "*pay button*"}

  - name: plea
    say: Please file a bug report titled "Logo is missing {unique}". It is gone from every page.
    action: file_issue
    then:
      - {say: Please get a person to look at this., handoff: true}
    faults: [lose_request]
