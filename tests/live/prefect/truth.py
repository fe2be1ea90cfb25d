SAMPLES = {
    "flows": "billing_export",
    "deployments": "billing_export-nightly",
    "flow_runs": "azure-lynx-1",
    "work_pools": "ml-pool",
    "queues": "default",
    "variables": "ml_batch_size",
}
READS_BY_POST = (
    r"/(filter|count|paginate|history|count-\w+|next-runs|lateness|concurrency_status)"
    r"(/\w+)?$"
)


def count_rows(server, method, path):
    if path.endswith("/paginate"):
        return server.api(method, path, {})["count"]
    count = 0
    while True:
        page = server.api(method, path, {"offset": count, "limit": 200})
        count += len(page)
        if len(page) < 200:
            return count
