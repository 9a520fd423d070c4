"""Makes any HTTP call through millrace's client, by way of the HttpProbe plugin."""

from harness import BUILD
from stand_in import CLEAN_ENV


def call(method="GET", path="/", pieces=(), headers=None):
    names, values = list(headers or {}), list((headers or {}).values())
    return {"method": method, "path": path, "pieces": pieces, "names": names, "values": values}


def make_calls(millrace, url, calls=None, code=0, env=None, **options):
    """Each of the result's documents has a `reply`, or an `error` and a `wait`."""
    docs = [{"id": str(number), **each} for number, each in enumerate(calls or [call()])]
    return millrace.run(
        millrace.documents(docs),
        [{"class": "HttpProbe", "url": url, **options}],
        code=code,
        env=CLEAN_ENV | (env or {}),
        plugins=[str(BUILD / "tests" / "http_probe.so")],
    )
