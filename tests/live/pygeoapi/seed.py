"""An invented town's trees, and its districts, whose outlines are very large."""

import json
import math
import random

DISTRICTS = ("Harbour", "Old Town", "Millfield", "Northgate", "Riverside", "The Heath")
SPECIES = ("oak", "lime", "plane", "birch", "rowan")
SITE = "https://example.invalid"


def write(home, size):
    rng = random.Random(1)
    trees = {str(n): _tree(n, rng) for n in range(1, size + 1)}
    (home / "trees.tinydb").write_text(json.dumps({"_default": trees}))
    districts = [_district(n, name, rng) for n, name in enumerate(DISTRICTS, start=1)]
    collection = {"type": "FeatureCollection", "features": districts}
    (home / "districts.geojson").write_text(json.dumps(collection))


def _tree(number, rng):
    point = [round(10 + rng.random(), 5), round(50 + rng.random(), 5)]
    properties = {
        "species": rng.choice(SPECIES),
        "district": rng.choice(DISTRICTS),
        "height": rng.randint(3, 35),
        "condition": rng.choice(["good", "good", "good", "fair", "diseased"]),
    }
    return _feature(f"tree-{number}", "Point", point, properties)


def _district(number, name, rng):
    angles = [math.tau * step / 3000 for step in range(3000)]
    ring = [
        [
            round(10 + number / 7 + math.cos(it) / 15, 6),
            round(50.5 + math.sin(it) / 3, 6),
        ]
        for it in angles
    ]
    properties = {"name": name, "population": rng.randint(2000, 40000)}
    return _feature(number, "Polygon", [[*ring, ring[0]]], properties)


def _feature(key, shape, coordinates, properties):
    geometry = {"type": shape, "coordinates": coordinates}
    return {
        "type": "Feature",
        "id": key,
        "geometry": geometry,
        "properties": properties,
    }


def config(origin, port):
    def about(title):
        return {
            "title": title,
            "description": f"The town's {title}",
            "keywords": [title],
        }

    def collection(title, **provider):
        return about(title) | {
            "type": "collection",
            "extents": {"spatial": {"bbox": [10, 50, 11, 51]}},
            "providers": [{"type": "feature", "id_field": "id", **provider}],
        }

    return {
        "server": {
            "bind": {"host": "127.0.0.1", "port": port},
            "url": origin,
            "mimetype": "application/json; charset=UTF-8",
            "encoding": "utf-8",
            "languages": ["en-US"],
            "limits": {"default_items": 10, "max_items": 50},
            "map": {"url": SITE, "attribution": "None"},
            "manager": {"name": "TinyDB", "connection": "jobs.db", "output_dir": "."},
        },
        "logging": {"level": "ERROR"},
        "metadata": {
            "identification": about("open data")
            | {"terms_of_service": SITE, "url": SITE},
            "license": {"name": "CC0", "url": SITE},
            "provider": {"name": "The town", "url": SITE},
            "contact": {"name": "The town", "email": "town@example.invalid"},
        },
        "resources": {
            "trees": collection(
                "trees", name="TinyDB", data="trees.tinydb", editable=True
            ),
            "districts": collection(
                "districts", name="GeoJSON", data="districts.geojson"
            ),
            "hello-world": {"type": "process", "processor": {"name": "HelloWorld"}},
        },
    }
