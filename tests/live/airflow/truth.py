SAMPLES = {
    "dag_id": "billing_export",
    "dag_run_id": "scheduled__2026-12-29T02:00:00+00:00",
    "task_id": "extract",
    "try_number": 1,
    "pool_name": "finance",
    "variable_key": "invoice_sync_region",
    "connection_id": "ml_db",
}
READS_BY_POST = r"/list$"


def count_rows(server, method, path):
    page = server.api(method, path, {} if method == "POST" else None)
    return page["total_entries"] if "total_entries" in page else len(page["content"])
