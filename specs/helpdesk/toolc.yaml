# Two workflows are in openapi.yaml, under x-toolc.
name: helpdesk
arazzo: [workflows.arazzo.yaml]
