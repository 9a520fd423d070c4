"""FileConnector and the stages against MinIO, Azurite and fake-gcs-server."""

import base64
import gzip
import json
import random
import uuid

import object_stores
import pytest
from files import file_connector
from stand_in import CLEAN_ENV


@pytest.fixture(scope="module", params=["MinIO", "Azurite", "FakeGcs"])
def server(request):
    with getattr(object_stores, request.param)() as started:
        yield started


class Bucket:
    def __init__(self, server, millrace):
        self.server, self.millrace = server, millrace
        self.name = uuid.uuid4().hex
        self.uri = server.create(self.name)

    def fill(self, objects):
        for key, content in objects.items():
            self.server.put(self.name, key, content)

    def objects(self):
        return {key: self.server.get(self.name, key) for key in self.server.keys(self.name)}

    def run(self, path="", stages=(), code=0, block=None, env=None, **keys):
        # fake-gcs-server gives no token for a second page.
        size = 1000 if self.server.block_name == "gcp" else 3
        paged = {**(self.server.block if block is None else block), "maxNumOfPages": size}
        stores = {self.server.block_name: paged}
        connector = file_connector(self.uri + path, **stores, **keys)
        stages = [stage | stores for stage in stages]
        return self.millrace.run(connector, stages, code=code, env=CLEAN_ENV | (env or {}))


@pytest.fixture
def bucket(server, millrace):
    return Bucket(server, millrace)


def test_awkward_names_are_listed_read_and_found_again_by_uri(bucket):
    keys = ["a b", "a%20b", "a+b", "d/e/&<x>=;.txt", "q?x#y", "z 1/[2]", "é漢"]
    bucket.fill({key: key.encode() for key in keys})
    result = bucket.run(stages=[{"class": "FetchFileContent", "fileContentField": "again"}])
    assert [base64.b64decode(doc["file_content"]).decode() for doc in result.docs] == keys
    assert all(doc["again"] == doc["file_content"] for doc in result.docs)
    assert len(set(result.ids)) == len(keys)
    first = result.docs[0]
    assert (first["file_path"], first["file_size_bytes"]) == (f"{bucket.uri}/a%20b", 3)
    assert ("file_creation_date" in first) == (bucket.server.block_name != "s3")


def test_a_large_compressed_object_comes_in_pieces(bucket):
    rng = random.Random(1)
    lines = [json.dumps({"id": str(n), "t": rng.randbytes(2000).hex()}) for n in range(2500)]
    bucket.fill({"a.jsonl.gz": gzip.compress("\n".join(lines).encode(), 1)})
    result = bucket.run(fileHandlers={"json": {}}, fileOptions={"handleCompressedFiles": True})
    assert [doc["t"] for doc in result.docs] == [json.loads(line)["t"] for line in lines]


def test_moves_and_skipped_folders(bucket):
    good = b'{"id":"1"}'
    stays = {"done/in/a b.json": b"earlier", "in/skip/c.json": good}
    bucket.fill({"in/a b.json": good, "in/deep/b+.json": b"{", **stays})
    keys = {
        "fileHandlers": {"json": {}},
        "filterOptions": {"pathsToSkip": [f"{bucket.uri}/in/skip/"], "lastModifiedCutoff": "1 h"},
        "fileOptions": {
            "moveToAfterProcessing": f"{bucket.uri}/done/",
            "moveToErrorFolder": f"{bucket.uri}/bad",
        },
    }
    result = bucket.run(code=3, **keys)
    assert result.counts == (1, 1, 0) and "cannot move" not in result.stderr
    assert bucket.objects() == {"done/in/a b.1.json": good, "bad/in/deep/b+.json": b"{", **stays}
    assert bucket.run(**keys).counts == (0, 0, 0)


def test_a_missing_bucket_fails_the_run(bucket):
    assert "HTTP 404" in bucket.run("x", code=1).stderr


@pytest.mark.parametrize("server", ["MinIO"], indirect=True)
def test_s3_credentials_and_endpoint_from_the_environment(bucket, server):
    bucket.fill({"a": b"1"})
    env = {"AWS_ENDPOINT_URL": server.url, "AWS_ACCESS_KEY_ID": server.KEY}
    assert bucket.run(block={}, env=env | {"AWS_SECRET_ACCESS_KEY": server.SECRET}).ids
    refused = bucket.run(block={}, env=env | {"AWS_SECRET_ACCESS_KEY": "hidden"}, code=1).stderr
    assert "SignatureDoesNotMatch" in refused and "hidden" not in refused
    assert "AccessDenied" in bucket.run(block={"anonymous": True}, env=env, code=1).stderr


@pytest.mark.parametrize("server", ["Azurite"], indirect=True)
def test_azure_keys_and_signatures(bucket, server):
    bucket.fill({"a": b"1"})
    at, token = {"endpoint": server.endpoint}, server.sas_token()
    bucket.uri = f"{server.endpoint}/{bucket.name}"
    for block in [
        {**at, "accountName": server.ACCOUNT, "accountKey": server.KEY},
        {"connectionString": f"BlobEndpoint={server.endpoint};SharedAccessSignature={token}"},
    ]:
        assert bucket.run(block=block).docs[0]["file_path"] == f"{bucket.uri}/a"
    moves = {"moveToAfterProcessing": f"{bucket.uri}/done"}
    bucket.run(block={**at, "sasToken": f"?{token}"}, fileOptions=moves)
    assert bucket.objects() == {"done/a": b"1"}
    refused = bucket.run(block={**at, "sasToken": token.replace("sig=", "sig=hidden")}, code=1)
    assert "HTTP 403" in refused.stderr and "hidden" not in refused.stderr
