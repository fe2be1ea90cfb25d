import random

APPS = {
    "shop": ("web", "checkout", "catalog", "search"),
    "billing": ("invoices", "refunds"),
    "staging": ("web",),
}
RBAC = "/apis/rbac.authorization.k8s.io/v1"


def seed(server, size):
    _let_the_agent_in(server)
    for namespace, apps in APPS.items():
        server.api("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        for app in apps:
            _deploy(server, namespace, app)
    rng = random.Random(1)
    for number in range(size):
        app = APPS["shop"][number % 4]
        name = f"{app}-{rng.getrandbits(24):06x}"
        pod = _template(app)
        pod["metadata"]["name"] = name
        pod = server.api("POST", "/api/v1/namespaces/shop/pods", pod)
        pod["status"] = _status(app, crashing=number % 37 == 1)
        server.api("PUT", f"/api/v1/namespaces/shop/pods/{name}/status", pod)


def _let_the_agent_in(server):
    """It may work on applications, and not on the cluster: no node, proxy or exec."""
    kinds = "namespaces pods services configmaps secrets deployments deployments/scale"
    rule = {"apiGroups": ["", "apps"], "resources": kinds.split(), "verbs": ["*"]}
    role = {"metadata": {"name": "operator"}, "rules": [rule]}
    server.api("POST", f"{RBAC}/clusterroles", role)
    for number, name in enumerate(("operator", "system:aggregate-to-view")):
        binding = {
            "metadata": {"name": f"agent-{number}"},
            "roleRef": {"kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "User", "name": "agent"}],
        }
        server.api("POST", f"{RBAC}/clusterrolebindings", binding)


def _deploy(server, namespace, app):
    def create(group, kind, **fields):
        metadata = {"name": app, "labels": {"app": app}}
        path = f"{group}/namespaces/{namespace}/{kind}"
        server.api("POST", path, {"metadata": metadata, **fields})

    selector = {"matchLabels": {"app": app}}
    spec = {"replicas": 2, "selector": selector, "template": _template(app)}
    create("/apis/apps/v1", "deployments", spec=spec)
    ports = [{"port": 80, "targetPort": 8080}]
    create("/api/v1", "services", spec={"selector": {"app": app}, "ports": ports})
    create("/api/v1", "configmaps", data={"LOG_LEVEL": "info", "REGION": "eu-west"})
    create("/api/v1", "secrets", stringData={"DATABASE": f"invented-{app}-password"})


def _template(app):
    containers = [
        {"name": name, "image": f"example.invalid/{name}:1.4"} for name in (app, "logs")
    ]
    return {"metadata": {"labels": {"app": app}}, "spec": {"containers": containers}}


def _status(app, crashing):
    container = {"name": app, "image": f"example.invalid/{app}:1.4", "imageID": ""}
    container |= {"ready": True, "restartCount": 0, "state": {"running": {}}}
    if crashing:
        ended = {"terminated": {"reason": "OOMKilled", "exitCode": 137}}
        container |= {"ready": False, "restartCount": 14, "state": ended}
    phase = "Failed" if crashing else "Running"
    return {"phase": phase, "containerStatuses": [container]}
