SAMPLES = {"featureId": "1"}
READS_BY_POST = None


def count_rows(server, method, path):
    page = server.get(path, f="json")
    if "numberMatched" in page:
        return page["numberMatched"]
    lists = (it for key, it in page.items() if isinstance(it, list) and key != "links")
    return len(next(lists, page.get("links")))
