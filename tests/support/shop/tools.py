"""The shop's tools. Their schemas come from their signatures."""

from typing import Annotated, Literal

from toolc.runtime import ANY, Endpoint, Lookup, Paging, Shape, tool

PAGES = Paging(page="page", size="limit", first=1)
LABEL = Lookup(
    "label", Endpoint("GET", "/labels", rows="", paging=PAGES), tool="shop_list_labels"
)
USER = Lookup(
    "user",
    Endpoint("GET", "/teams/{team}/users", rows=""),
    names=("login", "email"),
    search="q",
    by_id=Endpoint("GET", "/users/{id}"),
)
OWNER = Lookup(
    "owner", Endpoint("GET", "/owners", rows=""), by_id=Endpoint("GET", "/owners/{id}")
)
ORDER = Shape(names={"owner_id": OWNER})

GET_ORDER = Endpoint("GET", "/orders/{index}")
LIST_ORDERS = Endpoint("GET", "/orders", rows="", paging=PAGES)
LIST_NOTES = Endpoint("GET", "/orders/{index}/notes", rows="")
GET_NOTE = Endpoint("GET", "/notes/{id}")
GET_INVOICE = Endpoint("GET", "/invoices/{id}")
CREATE_ORDER = Endpoint(
    "POST",
    "/orders",
    action="Create an order",
    makes="order",
    idempotency_slot="header.Idempotency-Key",
    check_with="shop_list_orders",
)
EDIT_ORDER = Endpoint("PATCH", "/orders/{index}", action="Edit an order")
DELETE_ORDER = Endpoint(
    "DELETE", "/orders/{index}", action="Delete an order", removes="order"
)
PAY_ORDER = Endpoint("POST", "/orders/{index}/pay", action="Pay for an order")
RETRY_ORDER = Endpoint("POST", "/orders/{index}/retry", action="Retry an order")
START = Endpoint("POST", "/ovens/{oven}/start")
STOP = Endpoint("POST", "/ovens/{oven}/stop")
GET_ACCOUNT = Endpoint("GET", "/account", inject={"header.X-Tenant": "tenant"})
FIND_PARCELS = Endpoint("POST", "/parcels/search", effect="read")

Number = Annotated[int, {"minimum": 1, "x-source": "shop_list_orders"}]


@tool(effect="read")
async def get_order(ctx, *, order_number: Number):
    """Get one order."""
    return ctx.reply(ORDER.one(await ctx.send(GET_ORDER, path={"index": order_number})))


@tool(effect="read")
async def list_orders(
    ctx,
    *,
    labels: str | None = None,
    user: str | None = None,
    team: str | None = None,
    state: Literal["open", "closed"] | None = None,
):
    """List orders."""
    query = {
        "labels": await ctx.resolve(
            LABEL, labels, argument="labels", sends="name", joined=True
        ),
        "user": await ctx.resolve(USER, user, argument="user", path={"team": team}),
        "state": state,
    }
    return ctx.reply(ORDER.many(await ctx.collect(LIST_ORDERS, query=query)))


@tool(effect="read")
async def get_order_context(ctx, *, order_number: Number):
    """Get an order with its notes and invoice."""
    at = {"index": order_number}
    order, notes = await ctx.together(
        ctx.send(GET_ORDER, path=at),
        ctx.side("notes", ctx.collect(LIST_NOTES, path=at, tool="shop_list_notes")),
    )
    invoice = await ctx.optional(
        "invoice", lambda: ctx.send(GET_INVOICE, path={"id": order.at("invoice.id")})
    )
    details = await ctx.each(
        "details",
        notes.rows(),
        lambda row: ctx.send(GET_NOTE, path={"id": row.at("id")}),
        where=lambda row: row.at("long"),
    )
    return ctx.reply(
        order=ANY.one(order),
        notes=ANY.many(notes, details=ANY.one(details)),
        invoice=ANY.one(invoice),
    )


@tool(effect="read")
async def get_last_failure(ctx):
    """Get the latest order that failed."""
    orders = await ctx.scan(LIST_ORDERS)
    failed = orders.where(lambda row: row.at("state") == "failed")
    return ctx.reply(ANY.one(ctx.pick("order", failed, "latest", by="created_at")))


@tool(effect="read")
async def get_account(ctx):
    """Get the tenant's account."""
    return ctx.reply(ANY.one(await ctx.send(GET_ACCOUNT)))


@tool(
    effect="read",
    schema={
        "properties": {
            "carrier": {"type": "string", "x-enum": ["Heron", "Stork"]},
            "sent_on": {"type": "string", "format": "date"},
            "since": {"type": "string", "format": "date-time"},
            "run_id": {
                "type": "string",
                "pattern": "^run_[0-9a-f]{12}$",
                "x-source": "shop_list_runs",
            },
            "grams": {"type": "number", "minimum": 1, "maximum": 500},
            "fragile": {"type": "boolean"},
            "note": {"type": "string", "maxLength": 5, "pattern": "(?<unclosed"},
            "sizes": {
                "type": "array",
                "items": {"type": "integer"},
                "uniqueItems": True,
            },
            "code": {"anyOf": [{"type": "string"}, {"type": "integer"}]},
            "to": {
                "type": "object",
                "properties": {"town": {"type": "string"}, "gate": {"type": "integer"}},
                "required": ["town"],
                "additionalProperties": False,
            },
            "stock": {
                "type": "string",
                "contentMediaType": "application/json",
                "contentSchema": {
                    "type": "object",
                    "additionalProperties": {"type": ["integer", "null"]},
                },
            },
        }
    },
)
async def find_parcels(
    ctx,
    *,
    carrier=None,
    sent_on=None,
    since=None,
    run_id=None,
    grams=None,
    fragile=None,
    note=None,
    sizes=None,
    code=None,
    to=None,
    stock=None,
):
    """Find parcels."""
    body = {name: value for name, value in locals().items() if name != "ctx"}
    return ctx.reply(ANY.one(await ctx.send(FIND_PARCELS, body=body)))


@tool(effect="write")
async def create_order(
    ctx, *, title: str, labels: list[str] | None = None, password: str | None = None
):
    """Create an order."""
    label_ids = await ctx.resolve(LABEL, labels, argument="labels")
    body = {"title": title, "labels": label_ids, "password": password}
    return ctx.reply(ANY.one(await ctx.send(CREATE_ORDER, body=body)))


@tool(effect="write", write="sets")
async def edit_order(ctx, *, order_number: Number, title: str | None = None):
    """Edit an order."""
    at, body = {"index": order_number}, {"title": title}
    return ctx.reply(ANY.one(await ctx.send(EDIT_ORDER, path=at, body=body)))


@tool(effect="destructive", write="sets")
async def delete_order(ctx, *, order_number: Number):
    """Delete an order."""
    at = {"index": order_number}
    return ctx.reply(ANY.one(await ctx.send(DELETE_ORDER, path=at)))


@tool(effect="write")
async def check_out(ctx, *, title: str):
    """Create an order and pay for it."""
    order = await ctx.send(CREATE_ORDER, body={"title": title})
    payment = await ctx.send(PAY_ORDER, path={"index": order.at("number")})
    return ctx.reply(order=ANY.one(order), payment=ANY.one(payment))


@tool(effect="write")
async def retry_order(ctx, *, order_number: Number):
    """Retry an order that failed."""
    at = {"index": order_number}
    order = await ctx.send(GET_ORDER, path=at)
    ctx.require(order.at("state") == "failed", "Only a failed order can be retried.")
    ctx.approve_if(order.at("live"), "The order is live.")
    await ctx.send(RETRY_ORDER, path=at, body={"oven": order.at("oven")})
    outcome = await ctx.wait(
        lambda: ctx.send(GET_ORDER, path=at),
        until=lambda row: row.at("state") in ("done", "failed"),
        failed=lambda row: row.at("state") == "failed",
    )
    return ctx.reply(ANY.one(outcome))


@tool(effect="write", write="sets")
async def start_oven(ctx, *, oven: str):
    """Start an oven."""
    return ctx.reply(ANY.one(await ctx.send(START, path={"oven": oven})))


@tool(effect="write", write="sets")
async def stop_oven(ctx, *, oven: str):
    """Stop an oven."""
    return ctx.reply(ANY.one(await ctx.send(STOP, path={"oven": oven})))
