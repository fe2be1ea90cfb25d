"""A library that another thread is still importing, as Redis' client does OpenTelemetry."""

import sys
import threading
import time
from importlib import import_module

import opentelemetry.trace

from toolc.runtime.monitoring.watch import watched_call

SLOW = """
import time
time.sleep(0.2)
ProxyTracerProvider = NoOpTracerProvider = get_tracer_provider = object
"""


def test_a_call_waits_for_it(tmp_path, monkeypatch):
    name = opentelemetry.trace.__name__
    (tmp_path / "trace.py").write_text(SLOW)
    monkeypatch.setattr(opentelemetry, "__path__", [str(tmp_path)])
    monkeypatch.delattr(opentelemetry, "trace")
    monkeypatch.delitem(sys.modules, name)
    importer = threading.Thread(target=import_module, args=[name])
    importer.start()
    while name not in sys.modules and importer.is_alive():
        time.sleep(0.001)
    try:
        with watched_call("shop_get_order", None) as watch:
            assert watch.tool == "shop_get_order"
    finally:
        importer.join()
