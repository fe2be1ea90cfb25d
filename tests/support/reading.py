"""Reads results as a model would, whichever way their lists are laid out."""


def rows(listed):
    """A list, or an object with `items` or with `columns` and `rows`, as records."""
    if isinstance(listed, list):
        return listed
    if "items" in listed:
        return listed["items"]
    shared = listed.get("in_every_row", {})
    records = [
        _nested({**shared, **dict(zip(listed["columns"], cells, strict=True))})
        for cells in listed["rows"]
    ]
    twins = listed.get("same_as", {}).items()
    return [it | {key: it[same] for key, same in twins if same in it} for it in records]


def _nested(flat):
    record = {}
    for path, value in flat.items():
        *parents, key = path.split(".")
        if value is not None:
            holder = record
            for parent in parents:
                holder = holder.setdefault(parent, {})
            holder[key] = value
    return record
