"""What the tests of Pinecone and Weaviate share."""

import random

from stand_in import CLEAN_ENV, Fault

INDEXER = {
    "retryWaitDurationMs": 1,
    "retryMaxWaitDurationMs": 5,
    "deletionMarkerField": "deleted",
    "deletionMarkerFieldValue": "true",
    "deleteByFieldField": "by",
    "deleteByFieldValue": "equal",
}


def deletion(id, **fields):
    return {"id": id, "deleted": True, **fields}


def deletion_by(field, value):
    return deletion(f"{field}={value}", by=field, equal=value)


def run_backend(millrace, backend, block, docs, stages=(), code=0, sync=None, **indexer):
    """Runs documents into a backend, and checks that its key shows in nothing that is written."""
    settings = {"indexer": {"type": backend, **INDEXER, **indexer}, backend.lower(): block}
    settings |= {} if sync is None else {"sync": sync}
    source = docs if isinstance(docs, dict) else millrace.documents(docs)
    result = millrace.run(source, stages, code=code, env=CLEAN_ENV, **settings)
    if key := block.get("apiKey"):
        assert key not in result.stdout + result.stderr + str(result.failures)
    return result


def reasons(result):
    return {letter["id"]: letter["error"] for letter in result.failures}


def random_operations(seed):
    """Writes and both kinds of deletion, and the last write of each id that survives them."""
    rng = random.Random(seed)
    parents = ["doc", "doc_old", "Doc", "old doc", "the", 'q"\\', "é"]
    docs, survivors = [], {}
    for n in range(1, 400):
        id, parent, draw = f"c{rng.randrange(60)}", rng.choice(parents), rng.random()
        if draw < 0.8:
            docs.append({"id": id, "parent": parent, "v": [n, 0.5]})
            survivors[id] = docs[-1]
        elif draw < 0.95:
            docs.append(deletion(id))
            survivors.pop(id, None)
        else:
            docs.append(deletion_by("parent", parent))
            survivors = {id: doc for id, doc in survivors.items() if doc["parent"] != parent}
    return docs, survivors


def random_faults(seed, spared=""):
    """For a stand-in's `fault_for`."""
    rng = random.Random(seed)
    faults = [
        Fault(status=429),
        Fault(status=503),
        Fault(status=504, applied=True),
        Fault(drop=True),
        Fault(drop=True, applied=True),
        Fault(truncate=True),
        Fault(delay=0.005),
        *[None] * 20,
    ]
    return lambda request: None if request.path == spared else rng.choice(faults)
