name: ops

workflows:
  get_job_failure_context:
    description: >-
      Find out why a job last failed, from its name. Returns the latest failed run with
      its failing step, the log lines around each error, the service's deploys from six
      hours before that run until its end, and its dependencies' health now. Use it
      first, before a retry or an incident. For other log lines, use ops_search_job_logs.
    anchor: run
    steps:
      latest:
        call: listJobRuns
        args: {job_name: $inputs.job_name, status: failed}
        pick: latest
        by: started_at
        show: false
      run:
        call: getRun
        args: {run_id: $steps.latest.id}
      log:
        call: getRunLog
        args: {run_id: $steps.run.id}
        search: [ERROR, FATAL]
      deploys:
        call: listServiceDeploys
        args: {service: $steps.run.service, environment: $steps.run.environment}
        where: >-
          deployed_at >= $steps.run.started_at - 6h
          and deployed_at <= $steps.run.finished_at
      dependencies:
        call: getDependencyHealth
        for_each: $steps.run.dependencies
        args: {name: $row}

  retry_job:
    description: >-
      Run a failed job again, and wait to see whether the new run succeeds. Use it when
      ops_get_job_failure_context shows a cause that has passed. If the cause remains, or
      the retry fails too, use ops_open_incident. A run that has not failed is refused.
    steps:
      run:
        call: getRun
        args: {run_id: $inputs.run_id}
        require:
          - {that: status == 'failed', message: Only a failed run can be retried.}
        approval:
          - {that: environment == 'production', message: The job runs in production.}
        show: false
      retry:
        call: retryRun
        args: {run_id: $inputs.run_id}
        wait:
          call: getRun
          args: {run_id: $steps.retry.id}
          until: status in ['succeeded', 'failed']
          failed: status == 'failed'

tools:
  getRunLog:
    name: search_job_logs
    description: >-
      Search the log of one run, and get the matching lines with their numbers. Use it to
      follow up on ops_get_job_failure_context, which gives the run's id and already
      shows its errors. A whole log is too long to read, so give `search`: a step's name,
      a level such as WARN, or part of a message.
  retryRun: {drop: true}
  listJobRuns: {drop: true}
  getRun: {drop: true}
  listServiceDeploys: {drop: true}
  getDependencyHealth: {drop: true}
