"""What must hold of any server's package once it has been probed.

Each server's `truth.py` knows, without toolc:

- `SAMPLES`: values for paths, by the parameter's name or else by the segment before it;
- `READS_BY_POST`: a pattern of the paths where a POST only reads;
- `count_rows`: how many rows a list has.
"""

import re
from urllib.parse import urlsplit

from tests.support.reading import rows

_PARAMETER = re.compile(r"([^/]*)/\{(\w+)\}")
_WORKS = ("working", "corrected")


def writes(calls, truth):
    """The probe's recorded calls that are not known to be reads."""
    for call in calls:
        method, path = call["method"], urlsplit(call["url"]).path
        may_read = truth.READS_BY_POST and re.search(truth.READS_BY_POST, path)
        if not (
            method in ("GET", "HEAD", "OPTIONS") or (method == "POST" and may_read)
        ):
            yield f"The probe sent {method} {path}."


def visible_tools(agent, server, truth, report):
    """The faults of visible tools, and the number of lists whose rows were counted."""
    statuses = {it["operation"]: it["status"] for it in report["tools"]}
    faults, lists = [], 0
    for tool in agent.package.manifest["tools"]:
        operation, name = tool["operation"], tool["name"]
        if not (tool["visible"] and operation):
            continue
        if operation not in statuses:
            faults.append(f"The probe's report lacks {name}.")
            continue
        method, template = operation.split()
        values = _values(template, truth.SAMPLES)
        if tool["effect"] != "read":
            continue
        if values is None:
            if "cursor" in tool["arguments"] and statuses[operation] in _WORKS:
                faults.append(f"truth.py has no values with which to count {name}.")
            continue
        result = agent.use(tool, **values)
        if result.is_error:
            # A sample may not fit this path, or a query's value may be wanted too.
            is_ours = result.data["error"] in ("not_found", "invalid_arguments")
            if statuses[operation] in _WORKS and not is_ours:
                faults.append(f"{name} is said to work, but gave {result.text}")
        elif "cursor" in tool["arguments"] and result.data.keys() & {"items", "rows"}:
            true = truth.count_rows(server, method, template.format(**values))
            faults += _miscounts(agent, tool, values, true)
            lists += 1
    return faults, lists


def _values(template, samples):
    found = {
        name: samples.get(name, samples.get(before))
        for before, name in _PARAMETER.findall(re.sub(r"\}(?=/\{)", "}/_", template))
    }
    is_whole = None not in found.values() and len(found) == template.count("{")
    return found if is_whole else None


def _miscounts(agent, tool, values, true):
    count, page = 0, {}
    # With one field of each, a few calls show thousands of rows.
    brief = {"max_results": 1000, "response_format": "detailed", "fields": ["id"]}
    while not page or "cursor" in page:
        page = agent.use(tool, cursor=page.get("cursor"), **brief, **values).data
        if "error" in page:
            return [f"{tool['name']} failed after {count} rows: {page}"]
        count += len(rows(page))
        if page.get("total", true) != true:
            return [f"{tool['name']} gave a total of {page['total']}, not {true}."]
    if count == true or (count < true and page.get("truncated")):
        return []
    return [f"{tool['name']} gave {count} of {true} rows, and did not say so."]
