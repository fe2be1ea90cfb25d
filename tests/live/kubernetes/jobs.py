from tests.support.reading import rows

CORE = "/api/v1/namespaces/{namespace}"
DEPLOYMENTS = "/apis/apps/v1/namespaces/{namespace}/deployments"
SHOP = {"namespace": "shop"}


def _pods(server, **query):
    return server.get(f"{CORE}/pods".format(**SHOP), **query)["items"]


def _names(objects):
    return sorted(it.get("name") or it["metadata"]["name"] for it in objects)


def list_every_pod_of_a_namespace(agent, server):
    found = agent.every_row(f"GET {CORE}/pods", **SHOP)
    assert _names(found) == _names(_pods(server))


def see_which_pods_of_an_app_have_failed(agent, server):
    found = agent.every_row(f"GET {CORE}/pods", labelSelector="app=checkout", **SHOP)
    failed = [it for it in found if it["status"]["phase"] == "Failed"]
    true = _pods(
        server, labelSelector="app=checkout", fieldSelector="status.phase=Failed"
    )
    assert _names(failed) == _names(true) != []


def say_why_a_pod_failed(agent, server):
    name = _names(_pods(server, fieldSelector="status.phase=Failed"))[0]
    found = agent.attempt(f"GET {CORE}/pods/{{name}}", name=name, **SHOP)
    assert "OOMKilled" in found.text, found.text


def list_the_deployments_of_all_namespaces(agent, server):
    found = rows(agent.call("GET /apis/apps/v1/deployments"))
    places = sorted(it["metadata"]["namespace"] for it in found)
    assert places == ["billing"] * 2 + ["shop"] * 4 + ["staging"]


def say_which_image_a_deployment_runs(agent, server):
    found = agent.attempt(f"GET {DEPLOYMENTS}/{{name}}", name="web", **SHOP)
    assert "example.invalid/web:1.4" in found.text, found.text


def scale_a_deployment(agent, server):
    change = {"name": "search", "body": {"spec": {"replicas": 5}}, **SHOP}
    agent.call(f"PATCH {DEPLOYMENTS}/{{name}}/scale", **change)
    assert server.get(f"{DEPLOYMENTS}/search".format(**SHOP))["spec"]["replicas"] == 5


def change_one_image_and_keep_the_other_container(agent, server):
    container = {"name": "catalog", "image": "example.invalid/catalog:1.5"}
    body = {"spec": {"template": {"spec": {"containers": [container]}}}}
    agent.call(f"PATCH {DEPLOYMENTS}/{{name}}", name="catalog", body=body, **SHOP)
    true = server.get(f"{DEPLOYMENTS}/catalog".format(**SHOP))["spec"]["template"]
    images = [it["image"] for it in true["spec"]["containers"]]
    assert images == [container["image"], "example.invalid/logs:1.4"], images


def change_one_setting_by_put_and_keep_the_rest(agent, server):
    change = {"name": "web", "data": {"LOG_LEVEL": "debug"}, **SHOP}
    agent.call(f"PUT {CORE}/configmaps/{{name}}", **change)
    true = server.get(f"{CORE}/configmaps/web".format(**SHOP))
    assert true["data"] == {"LOG_LEVEL": "debug", "REGION": "eu-west"}
    assert true["metadata"]["labels"] == {"app": "web"}


def make_a_namespace_with_a_config_map(agent, server):
    agent.call("POST /api/v1/namespaces", metadata={"name": "preview"})
    made = {"metadata": {"name": "flags"}, "data": {"NEW_CART": "on"}}
    agent.call(f"POST {CORE}/configmaps", namespace="preview", **made)
    true = server.get(f"{CORE}/configmaps/flags".format(namespace="preview"))
    assert true["data"] == made["data"]


def list_secrets_without_showing_them(agent, server):
    found = agent.attempt(f"GET {CORE}/secrets", namespace="billing")
    assert _names(rows(found.data)) == ["invoices", "refunds"]
    true = server.get(f"{CORE}/secrets/refunds".format(namespace="billing"))
    assert true["data"]["DATABASE"] not in found.text
    assert "-password" not in found.text


def delete_one_pod(agent, server):
    name, *others = _names(_pods(server))
    agent.call(f"DELETE {CORE}/pods/{{name}}", name=name, **SHOP)
    assert _names(_pods(server)) == others


def expose_an_app_on_a_port(agent, server):
    spec = {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 8080}]}
    agent.call(f"POST {CORE}/services", metadata={"name": "front"}, spec=spec, **SHOP)
    true = server.get(f"{CORE}/services/front".format(**SHOP))
    assert true["spec"]["ports"][0]["targetPort"] == 8080
