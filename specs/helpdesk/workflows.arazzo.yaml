arazzo: 1.0.1
info:
  title: Helpdesk workflows
  version: 1.0.0
sourceDescriptions:
  - {name: helpdesk, type: openapi, url: ./openapi.yaml}

workflows:
  - workflowId: schedule-event
    summary: Put an event in the calendars of some of the staff, if all of them are free.
    description: >-
      Use it to book a meeting or a visit. If an attendee already has an event in that
      time, nothing is created. To find a free time, use helpdesk_list_events.
    inputs:
      type: object
      required: [title, attendees, starts_at, ends_at]
      properties:
        title: {type: string, description: What the event is for., examples: [Refund review]}
        attendees: {type: array, items: {type: string}, minItems: 1, description: The users to invite.}
        starts_at: {type: string, format: date-time, description: When it starts.}
        ends_at: {type: string, format: date-time, description: When it ends.}
        location: {type: string, description: Where it takes place.}
    steps:
      - stepId: clashes
        operationId: listEvents
        parameters:
          - {name: user_ids, in: query, value: $inputs.attendees}
          - {name: ends_after, in: query, value: $inputs.starts_at}
          - {name: starts_before, in: query, value: $inputs.ends_at}
        successCriteria:
          - condition: $statusCode == 200
          - condition: $response.body#/total == 0
            x-toolc:
              message: >-
                An attendee already has an event in that time. Find a free time with
                helpdesk_list_events.
      - stepId: event
        operationId: createEvent
        requestBody:
          contentType: application/json
          payload:
            title: $inputs.title
            attendee_user_ids: $inputs.attendees
            starts_at: $inputs.starts_at
            ends_at: $inputs.ends_at
            location_id: $inputs.location
        successCriteria:
          - condition: $statusCode == 201
        outputs:
          event: $response.body
    outputs:
      event: $steps.event.outputs.event
