"""usage: peer_bulk.py FILE URL

JSON Lines to OpenSearch, as a plain script with opensearch-py does it.
"""

import json
import sys

from opensearchpy import OpenSearch, helpers  # type: ignore[import-not-found, unused-ignore]

with open(sys.argv[1], encoding="utf-8") as lines:
    docs = map(json.loads, lines)
    actions = ({"_index": "bench", "_id": doc["id"], "_source": doc} for doc in docs)
    for _ in helpers.parallel_bulk(OpenSearch(sys.argv[2]), actions, 2, chunk_size=1000):
        pass
