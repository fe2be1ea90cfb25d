"""The helpdesk's invented users, customers, transactions, notes, locations and events."""

from uuid import NAMESPACE_URL, uuid5

from specs.serving import Json

SITE = "https://helpdesk.example.com"


def uuid(*names: object) -> str:
    return str(uuid5(NAMESPACE_URL, f"{SITE}/{'/'.join(map(str, names))}"))


def record(collection: str, key: object, /, **fields: object) -> Json:
    own = uuid(collection, key)
    return {"id": own, **fields, "url": f"{SITE}/api/{collection}/{own}"}


def _avatar(name: str) -> Json:
    address = f"{SITE}/avatars/{uuid('avatars', name)}"
    return {
        "avatar_url": f"{address}/256.png",
        "avatar_thumbnail_url": f"{address}/32.png",
        "avatar_mime_type": "image/png",
    }


def _email(name: str, domain: str) -> str:
    return f"{name.lower().replace(' ', '.')}@{domain}"


USERS = [
    record("users", name, name=name, email=_email(name, "example.com"), role=role)
    | _avatar(name)
    for name, role in (
        ("Ana Duarte", "agent"),
        ("Ben Okafor", "agent"),
        ("Jane Lindqvist", "manager"),
        ("Jane Moreau", "technician"),
        ("Wei Tanaka", "technician"),
    )
]

LOCATIONS = [
    record("locations", name, name=name, address=address, status="open", remark=None)
    | {"photo_url": f"{SITE}/photos/{uuid(name)}.jpg", "photo_mime_type": "image/jpeg"}
    for name, address in (
        ("Harbour Street Shop", "12 Harbour Street, Eastport"),
        ("Mill Lane Depot", "4 Mill Lane, Eastport"),
        ("Station Square Kiosk", "1 Station Square, Northfield"),
    )
]

CUSTOMERS = [
    record(
        "customers",
        name,
        name=name,
        email=_email(name, "example.org"),
        plan=plan,
        assigned_user_id=uuid("users", user),
        location_id=uuid("locations", location),
        created_at=f"{since}T10:00:00Z",
    )
    | _avatar(name)
    for name, plan, user, location, since in (
        ("Sarah Chen", "premium", "Ana Duarte", "Harbour Street Shop", "2023-05-02"),
        ("Sarah Chenoweth", "basic", "Ben Okafor", "Mill Lane Depot", "2025-11-19"),
        ("Omar Haddad", "basic", "Ben Okafor", "Station Square Kiosk", "2024-08-27"),
    )
]

TRANSACTIONS = [
    record(
        "transactions",
        (customer, at),
        customer_id=uuid("customers", customer),
        description=description,
        amount=amount,
        currency="EUR",
        status=status,
        created_at=at,
        receipt_url=f"{SITE}/receipts/{uuid(customer, at)}.pdf",
        receipt_mime_type="application/pdf",
    )
    for customer, at, description, amount, status in (
        ("Sarah Chen", "2026-03-01T06:00:09Z", "Premium plan, March", 49, "paid"),
        ("Sarah Chen", "2026-03-01T06:00:02Z", "Premium plan, March", 49, "paid"),
        ("Sarah Chen", "2026-02-14T15:20:00Z", "Router replacement", 89.5, "refunded"),
        ("Sarah Chen", "2026-02-01T06:00:00Z", "Premium plan, February", 49, "paid"),
        ("Sarah Chenoweth", "2026-03-01T06:01:00Z", "Basic plan, March", 19, "paid"),
        ("Omar Haddad", "2026-03-01T06:02:00Z", "Basic plan, March", 19, "declined"),
    )
]

NOTES = [
    record(
        "notes",
        (customer, at),
        customer_id=uuid("customers", customer),
        user_id=uuid("users", user),
        text=text,
        text_mime_type="text/markdown",
        created_at=at,
    )
    for customer, user, at, text in (
        (
            "Sarah Chen",
            "Ana Duarte",
            "2026-03-03T11:12:00Z",
            "Was charged twice for March, and may cancel if it is not refunded.",
        ),
        (
            "Sarah Chen",
            "Wei Tanaka",
            "2026-02-14T15:25:00Z",
            "The router was under warranty, so the replacement is refunded.",
        ),
        ("Omar Haddad", "Ben Okafor", "2026-03-02T09:40:00Z", "His card has expired."),
    )
]

EVENTS = [
    record(
        "events",
        title,
        title=title,
        starts_at=f"2026-03-16T{hour:02}:00:00Z",
        ends_at=f"2026-03-16T{hour + 1:02}:00:00Z",
        attendee_user_ids=[uuid("users", name) for name in attendees],
        location_id=uuid("locations", location),
        calendar_url=f"{SITE}/calendar/{uuid(title)}.ics",
        calendar_mime_type="text/calendar",
    )
    for title, hour, attendees, location in (
        ("Weekly triage", 10, ("Ana Duarte", "Jane Lindqvist"), "Harbour Street Shop"),
        ("Stock count", 14, ("Wei Tanaka",), "Mill Lane Depot"),
    )
]
