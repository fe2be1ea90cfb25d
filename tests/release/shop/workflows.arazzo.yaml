arazzo: 1.0.1
info: {title: Shop workflows, version: "1"}
sourceDescriptions: [{name: shop, type: openapi, url: ./openapi.yaml}]
workflows:
  - workflowId: survey-yard
    summary: List the bays and the carriers.
    steps:
      - {stepId: bays, operationId: listBays}
      - {stepId: carriers, operationId: listCarriers}
