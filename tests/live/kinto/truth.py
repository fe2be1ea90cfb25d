SAMPLES = {
    "buckets": "shop",
    "collections": "orders",
    "records": "order-7",
    "groups": "editors",
    "accounts": "admin",
}
READS_BY_POST = None


def count_rows(server, method, path):
    count, url = 0, server.url + path
    while url:
        page = server.http.get(url)
        count, url = count + len(page.json()["data"]), page.headers.get("Next-Page")
    return count
