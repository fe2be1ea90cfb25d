"""Tasks for a model on the live servers. Their answers come from the seeded data.

`first` and `second` are everyday tasks of the same kinds, on different pipelines: one to
record and one to try a rebuild on. `rows` asks for counts, joins and changes to many rows.

The mining rules were tuned on `first` and `second`, so those are not held out. The
`rows` tasks were first scored with nothing tuned on them.
"""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import mean

from tests.live.kinto.server import objects
from tests.live.pipelines import PIPELINES, TEAMS, runs

ORDERS = "/buckets/shop/collections/orders/records"
PRODUCTS = "/buckets/shop/collections/products/records"


@dataclass
class LiveTask:
    prompt: str
    facts: tuple = ()
    """As `expect_answer`."""
    holds: object = None
    """Of a write: whether the server is as it should be."""


def tasks_for(server, kind):
    if server.name == "kinto":
        return list(_orders(server))
    platform = {"airflow": _Airflow, "prefect": _Prefect}[server.name](server)
    history = list(runs(server.size))
    if kind == "rows":
        return list(_many_runs(platform, history))
    return _everyday(platform, history, ("first", "second").index(kind))


class _Airflow:
    pipeline, schedule = "DAG", "DAG"

    def __init__(self, server):
        self.server = server

    def paused(self):
        found = self.server.get("/api/v2/dags", paused=True, limit=100)["dags"]
        return {it["dag_id"] for it in found}

    def waiting_runs(self, name):
        path = f"/api/v2/dags/{name}/dagRuns"
        return self.server.get(path, state="queued")["total_entries"]

    def change_many(self):
        wanted = {f"{it.name}_region" for it in PIPELINES if it.team == "ml"}

        def holds():
            found = self.server.get(
                "/api/v2/variables", variable_key_pattern="region", limit=100
            )
            return wanted == {
                it["key"] for it in found["variables"] if it["value"] == "us-east"
            }

        prompt = "For every DAG tagged ml, set its variable DAG_region to us-east."
        return LiveTask(prompt, holds=holds)


class _Prefect:
    pipeline, schedule = "flow", "deployment"

    def __init__(self, server):
        self.server = server

    def _deployed(self, is_wanted):
        found = self.server.api("POST", "/deployments/filter", {})
        return {it["name"].removesuffix("-nightly") for it in found if is_wanted(it)}

    def paused(self):
        return self._deployed(lambda it: it["paused"])

    def waiting_runs(self, name):
        state = {"state": {"type": {"any_": ["SCHEDULED", "PENDING"]}}}
        query = {"flows": {"name": {"any_": [name]}}, "flow_runs": state}
        return self.server.api("POST", "/flow_runs/count", query)

    def change_many(self):
        wanted = {it.name for it in PIPELINES if it.team == "ml"}
        return LiveTask(
            "Set the version of every deployment in the work pool ml-pool to 2.0.",
            holds=lambda: wanted == self._deployed(lambda it: it["version"] == "2.0"),
        )


def _everyday(platform, history, half):
    by_name = defaultdict(list)
    for run in history:
        by_name[run.pipeline.name].append(run)
    mixed = [n for n, own in by_name.items() if len({not r.error for r in own}) == 2]
    names, thing = mixed[half::2], platform.pipeline
    others = [name for name in by_name if name not in mixed][half::2]

    def last(name, *, failed):
        return next(run for run in by_name[name] if bool(run.error) == failed)

    def slowest(name):
        task = max(by_name[name][0].tasks, key=lambda it: it.end - it.start)
        prompt = f"Which task took longest in the latest run of the {thing} {name}, and how many seconds?"
        return LiveTask(prompt, (task.name, (task.end - task.start).seconds))

    def succeeded(name):
        run = last(name, failed=False)
        prompt = f"What is the cron schedule of {name}, and on which date (YYYY-MM-DD) did its latest successful run start?"
        return LiveTask(prompt, (f"0 {run.pipeline.hour} * * *", f"{run.start:%F}"))

    def failures(name):
        prompt = f"How many runs of {name} have failed, and on which date (YYYY-MM-DD) did the latest of them start?"
        count = sum(bool(run.error) for run in by_name[name])
        return LiveTask(prompt, (count, f"{last(name, failed=True).start:%F}"))

    def pause(name):
        prompt = f"Pause the {platform.schedule} of {name}."
        return LiveTask(prompt, holds=lambda: name in platform.paused())

    def start(name):
        prompt = f"Start one new run of {name} now."
        return LiveTask(prompt, holds=lambda: platform.waiting_runs(name) == 1)

    tasks = [
        *(_diagnosis(last(name, failed=True)) for name in names[:7]),
        *map(slowest, others[:4]),
        *map(failures, names[7:10]),
        *map(succeeded, names[-2:]),
        *map(pause, others[4:6]),
        *map(start, others[6:8]),
    ]
    random.Random(half).shuffle(tasks)
    return tasks


def _diagnosis(run):
    task = next(task for task in run.tasks if task.error)
    prompt = f"Why did the latest failed run of {run.pipeline.name} fail? Name the task, and quote the exception from its log."
    return LiveTask(prompt, (task.name, *task.error))


def _many_runs(platform, history):
    thing, failed = platform.pipeline, [run for run in history if run.error]
    others = [run for run in failed if run.pipeline.name != "billing_export"]
    yield LiveTask(
        f"Apart from billing_export, which {thing} has the most failed runs, and how many?",
        _most(Counter(run.pipeline.name for run in others)),
    )
    by_team = Counter(run.pipeline.team for run in failed)
    yield LiveTask(
        f"How many failed runs do the {thing}s with each of these tags have: {', '.join(TEAMS)}?",
        tuple(by_team.values()),
    )
    good = [r for r in history if r.pipeline.name == "billing_export" and not r.error]
    seconds = mean((run.end - run.start).seconds for run in good)
    yield LiveTask(
        "What is the mean duration of all successful runs of billing_export, to the nearest second?",
        (round(seconds),),
    )
    yield LiveTask(
        "On which date (YYYY-MM-DD) did the most failed runs start, and how many?",
        _most(Counter(f"{run.start:%F}" for run in failed)),
    )
    tasks = (task.name for run in others for task in run.tasks if task.error)
    yield LiveTask(
        "Outside billing_export, which task name has failed most often, and how many times?",
        _most(Counter(tasks)),
    )
    longest = max(failed, key=lambda run: run.end - run.start)
    yield LiveTask(
        f"Which failed run took longest? Give its {thing} and its start date (YYYY-MM-DD).",
        (longest.pipeline.name, f"{longest.start:%F}"),
    )
    yield _diagnosis(failed[0])
    latest = {run.pipeline: run for run in reversed(history)}
    yield LiveTask(
        f"For how many {thing}s did the most recent run fail?",
        (sum(bool(run.error) for run in latest.values()),),
    )
    finance = {it.name for it in PIPELINES if it.team == "finance"}
    yield LiveTask(
        f"Pause every {platform.schedule} tagged finance.",
        holds=lambda: platform.paused() == finance,
    )
    yield platform.change_many()


def _orders(server):
    seeded = dict(objects(server.size))
    price = {
        p.rpartition("/")[2]: it["price"] for p, it in seeded.items() if "price" in it
    }
    orders = {p.rpartition("/")[2]: it for p, it in seeded.items() if "status" in it}
    shop = "In the bucket shop (collections: orders, products)"

    def of(status):
        return [order for order in orders.values() if order["status"] == status]

    def value(some):
        return sum(order["quantity"] * price[order["product"]] for order in some)

    def ids(path, **query):
        reply, found = server.http.get(server.url + path, params=query), set()
        while True:
            found |= {it["id"] for it in reply.json()["data"]}
            if "Next-Page" not in reply.headers:
                return found
            reply = server.http.get(reply.headers["Next-Page"])

    statuses = Counter(order["status"] for order in orders.values())
    yield LiveTask(
        f"{shop}, how many orders have each status?", tuple(statuses.values())
    )
    units = Counter(o["product"] for o in of("shipped") for _ in range(o["quantity"]))
    yield LiveTask(
        f"{shop}, which product id has the most units shipped, and how many?",
        _most(units),
    )
    yield LiveTask(
        f"{shop}, what are all returned orders worth (quantity times the product's price)?",
        (value(of("returned")),),
    )
    yield LiveTask(
        f"{shop}, which customer has the most returned orders, and how many?",
        _most(Counter(order["customer"] for order in of("returned"))),
    )
    buyers = {o["customer"] for o in orders.values() if o["product"] == "ash-vase"}
    yield LiveTask(
        f"{shop}, how many different customers have ordered ash-vase?", (len(buyers),)
    )
    yield LiveTask(
        f"{shop}, how many units are in open orders altogether?",
        (sum(order["quantity"] for order in of("open")),),
    )
    dear = [order for order in of("open") if price[order["product"]] > 60]
    yield LiveTask(
        f"{shop}, how many open orders are for a product whose price is over 60?",
        (len(dear),),
    )
    theirs = [o for o in of("open") if o["customer"] == "customer3@example.invalid"]
    yield LiveTask(
        f"{shop}, what are the open orders of customer3@example.invalid worth (quantity times price)?",
        (value(theirs),),
    )
    pots = {key for key in price if key.endswith(("teapot", "jug"))}
    yield LiveTask(
        f"{shop}, set the stock of every teapot and every jug to 0, and change nothing else.",
        holds=lambda: ids(PRODUCTS, stock=0, min_price=1) == pots,
    )
    customer = "customer7@example.invalid"
    kept = {
        k
        for k, o in orders.items()
        if o["customer"] == customer and o["status"] != "returned"
    }
    yield LiveTask(
        f"{shop}, mark every open order of {customer} as shipped, and change nothing else.",
        holds=lambda: ids(ORDERS, customer=customer, status="shipped") == kept,
    )


def _most(counts):
    """Any of those that tie, and their count."""
    top = max(counts.values())
    return [key for key, count in counts.items() if count == top], top
