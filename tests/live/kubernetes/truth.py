SAMPLES = {
    "namespaces": "shop",
    "deployments": "web",
    "services": "web",
    "configmaps": "web",
    "secrets": "web",
}
READS_BY_POST = None


def count_rows(server, method, path):
    [rows] = (it for it in server.get(path).values() if isinstance(it, list))
    return len(rows)
