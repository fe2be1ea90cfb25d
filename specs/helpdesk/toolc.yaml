# Two workflows are in openapi.yaml, under x-toolc. The third, which alone creates events,
# needs --arazzo specs/helpdesk/workflows.arazzo.yaml.
name: helpdesk
