# The workflows are in openapi.yaml, under x-toolc, and in workflows.arazzo.yaml.
name: helpdesk
