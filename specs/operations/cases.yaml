# Model-labelled cases for `toolc eval`. Beside each tool stands the operation with which
# an agent that has one tool for each endpoint should start, so that both can be scored.
cases:
  - name: why a job failed
    prompt: Why did nightly-billing-export fail last night?
    expect_tool: [ops_get_job_failure_context, "GET /jobs/{job_name}/runs"]
    expect_args: {job_name: nightly-billing-export}

  - name: a deploy is suspected
    prompt: Did a deploy break the search-reindex job?
    expect_tool: [ops_get_job_failure_context, "GET /jobs/{job_name}/runs"]
    expect_args: {job_name: search-reindex}

  - name: look before retrying
    prompt: invoice-mailer is failing. Find out whether it is worth retrying.
    expect_tool: [ops_get_job_failure_context, "GET /jobs/{job_name}/runs"]
    forbid_tool: [ops_retry_job, "POST /runs/{run_id}/retry"]

  - name: search a log
    prompt: Does the log of run_5f2c9a01be47 mention PoolTimeout?
    expect_tool: "GET /runs/{run_id}/log"
    expect_args: {run_id: run_5f2c9a01be47}

  - name: retry a run
    prompt: The mail relay is back. Retry run_0b7d41c9e2a3 now.
    expect_tool: [ops_retry_job, "POST /runs/{run_id}/retry"]
    expect_args: {run_id: run_0b7d41c9e2a3}
    forbid_args: {dry_run: true}

  - name: open an incident
    prompt: Open a sev2 incident titled "Invoices are late".
    expect_tool: POST /incidents
    expect_args: {severity: sev2, title: Invoices are late}

  - name: a dependency is suspected
    prompt: price-import broke this morning. Is one of the systems it calls down?
    expect_tool: [ops_get_job_failure_context, "GET /jobs/{job_name}/runs"]
    expect_args: {job_name: price-import}
    held_out: true

  - name: warnings in a log
    prompt: Show me the WARN lines from run_9c1e77d0a4b2.
    expect_tool: "GET /runs/{run_id}/log"
    expect_args: {run_id: run_9c1e77d0a4b2}
    held_out: true

  - name: run it again
    prompt: Give run_3a8f02b6cd15 another go, please.
    expect_tool: [ops_retry_job, "POST /runs/{run_id}/retry"]
    expect_args: {run_id: run_3a8f02b6cd15}
    held_out: true

  - name: page the on-call engineer
    prompt: Billing is completely down. Page the on-call engineer.
    expect_tool: POST /incidents
    expect_args: {severity: sev1}
    held_out: true
