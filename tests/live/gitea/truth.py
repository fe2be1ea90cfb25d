SAMPLES = {
    "owner": "acme",
    "org": "acme",
    "repo": "billing-api",
    "username": "mira",
    "issues": 7,
    "pulls": 131,
    "branches": "main",
    "ref": "main",
    "teams": 1,
    "filepath": "README.md",
}
READS_BY_POST = r"/(markdown|markup)(/raw)?$|/file-contents$"


def count_rows(server, method, path):
    found, number = {}, 1
    while True:
        page = server.get(path, page=number, limit=50)
        if isinstance(page, dict):
            page = next(it for it in page.values() if isinstance(it, list))
        # Some lists ignore the page.
        new = {repr(it): it for it in page or () if repr(it) not in found}
        if not new:
            return len(found)
        found, number = found | new, number + 1
