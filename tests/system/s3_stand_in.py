"""One S3 bucket, `b`, for tests of faults. Signatures are tested against a real server."""

import hashlib
import re
from urllib.parse import quote_plus, unquote

from stand_in import Reply, StandIn

SECRET = "wJalrXUtnFEMI/K7MDENG"
NAMESPACE = 'xmlns="http://s3.amazonaws.com/doc/2006-03-01/"'


def error(status, code):
    return Reply(status, f"<Error><Code>{code}</Code></Error>")


def etag(content):
    return f'"{hashlib.md5(content).hexdigest()}"'


class S3(StandIn):
    def __init__(self, objects):
        super().__init__()
        self.objects = dict(objects)
        self.times = {}

    def block(self, **keys):
        return {"endpoint": self.url, "accessKeyId": "AKID", "secretAccessKey": SECRET, **keys}

    def item(self, key):
        if key not in self.objects:
            return f"<CommonPrefixes><Prefix>{quote_plus(key, '/')}</Prefix></CommonPrefixes>"
        content = self.objects[key]
        return (
            f"<Contents><Key>{quote_plus(key, '/')}</Key><ETag>{etag(content)}</ETag>"
            f"<LastModified>{self.times.get(key, '2999-01-02T03:04:05.678Z')}</LastModified>"
            f"<Size>{len(content)}</Size></Contents>"
        )

    def listing(self, query):
        prefix, size = query["prefix"], int(query["max-keys"])
        keys = {key for key in self.objects if key.startswith(prefix)}
        if query.get("delimiter"):
            keys = {prefix + re.match("[^/]*/?", key[len(prefix) :])[0] for key in keys}
        after = bytes.fromhex(query.get("continuation-token", "")).decode()
        keys = sorted(key for key in keys if key > after)
        end = "<IsTruncated>false</IsTruncated>"
        if len(keys) > size:
            token = keys[size - 1].encode().hex()
            end = end.replace("false", "true")
            end += f"<NextContinuationToken>{token}</NextContinuationToken>"
        body = "".join(map(self.item, keys[:size])) + end + "<EncodingType>url</EncodingType>"
        return Reply(200, f"<ListBucketResult {NAMESPACE}>{body}</ListBucketResult>")

    def handle(self, request):
        bucket, _, key = unquote(request.path[1:]).partition("/")
        if bucket != "b":
            return error(404, "NoSuchBucket")
        if not key:
            return self.listing(request.query)
        if request.method == "PUT":
            self.objects[key] = self.objects[unquote(request.headers["x-amz-copy-source"])[3:]]
            return Reply(200, f"<CopyObjectResult {NAMESPACE}/>")
        if key not in self.objects:
            return error(404, "NoSuchKey")
        content = self.objects[key]
        if request.method == "HEAD":
            time = "Tue, 02 Jan 2024 03:04:05 GMT"
            return Reply(200, content, {"ETag": etag(content), "Last-Modified": time})
        if request.headers["If-Match"] != etag(content):
            return error(412, "PreconditionFailed")
        if request.method == "DELETE":
            del self.objects[key]
            return Reply(204)
        first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
        return Reply(206, content[first : last + 1])
