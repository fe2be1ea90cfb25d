SAMPLES = {
    "namespaces": "shop",
    "deployments": "web",
    "services": "web",
    "configmaps": "web",
    "secrets": "web",
}
READS_BY_POST = None


def count_rows(server, method, path):
    return len(server.get(path)["items"])
