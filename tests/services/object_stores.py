"""Real object stores, each with a client that owes nothing to millrace."""

import base64
import hashlib
import hmac
import json
import os
import shutil
import tempfile
import urllib.request
from email.utils import formatdate
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit
from xml.etree import ElementTree

import botocore.config
import botocore.session
from servers import WITHOUT_PROXY, Server, conda_environment, installed, run_installer

AZURITE = "azurite@3.35.0"
FAKE_GCS = "github.com/fsouza/fake-gcs-server@v1.52.3"


def fetch(method, url, data=None, headers=None):
    request = urllib.request.Request(url, data, headers or {}, method=method)
    with WITHOUT_PROXY.open(request, timeout=60) as reply:
        return reply.read()


def tool(name, package):
    """The machine's own, or else conda-forge's."""
    return Path(shutil.which(name) or conda_environment(name, [package]) / "bin" / name)


class MinIO(Server):
    KEY, SECRET = "testuser", "test/secret+1"
    block_name = "s3"

    def __init__(self):
        self.home = conda_environment("minio", ["minio-server"])
        super().__init__()
        self.environment = {
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_ROOT_USER": self.KEY,
            "MINIO_ROOT_PASSWORD": self.SECRET,
        }
        self.block = {"endpoint": self.url, "accessKeyId": self.KEY, "secretAccessKey": self.SECRET}
        self.client = botocore.session.get_session().create_client(
            "s3",
            "us-east-1",
            endpoint_url=self.url,
            aws_access_key_id=self.KEY,
            aws_secret_access_key=self.SECRET,
            config=botocore.config.Config(proxies={}),
        )

    def command(self):
        address = f"127.0.0.1:{self.port}"
        return [self.home / "bin/minio", "server", "--address", address, self.folder / "data"]

    def is_ready(self):
        return fetch("GET", f"{self.url}/minio/health/cluster") is not None

    def create(self, bucket):
        """Returns the bucket's URI."""
        self.client.create_bucket(Bucket=bucket)
        return f"s3://{bucket}"

    def put(self, bucket, key, content):
        self.client.put_object(Bucket=bucket, Key=key, Body=content)

    def get(self, bucket, key):
        return self.client.get_object(Bucket=bucket, Key=key)["Body"].read()

    def keys(self, bucket):
        return [item["Key"] for item in self.client.list_objects_v2(Bucket=bucket)["Contents"]]


def install_azurite(folder):
    npm = tool("npm", "nodejs=20")
    path = {"PATH": f"{npm.parent}:{os.environ['PATH']}"}
    quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"]
    run_installer([npm, "install", "--prefix", folder, *quiet, AZURITE], env=os.environ | path)


class Azurite(Server):
    ACCOUNT = "tests"
    KEY = base64.b64encode(b"a key for tests, and for nothing else?>>").decode()
    VERSION = "2021-08-06"
    block_name = "azure"

    def __init__(self):
        self.home = installed("azurite", AZURITE, install_azurite)
        super().__init__()
        self.environment = {"AZURITE_ACCOUNTS": f"{self.ACCOUNT}:{self.KEY}"}
        self.endpoint = f"{self.url}/{self.ACCOUNT}"
        self.block = {
            "connectionString": f"DefaultEndpointsProtocol=http;AccountName={self.ACCOUNT};"
            f"AccountKey={self.KEY};BlobEndpoint={self.endpoint};"
        }

    def command(self):
        main = self.home / "node_modules/azurite/dist/src/blob/main.js"
        return [
            *[tool("npm", "nodejs=20").with_name("node"), main],
            *["--blobHost", "127.0.0.1", "--blobPort", str(self.port)],
            *["--inMemoryPersistence", "--disableTelemetry", "--silent"],
        ]

    def is_ready(self):
        return self.send("GET", "/?comp=list")

    def sign(self, text):
        digest = hmac.digest(base64.b64decode(self.KEY), text.encode(), hashlib.sha256)
        return base64.b64encode(digest).decode()

    def send(self, method, path, data=None):
        url = urlsplit(self.endpoint + path)
        own = {"x-ms-blob-type": "BlockBlob", "x-ms-date": formatdate(usegmt=True)}
        own["x-ms-version"] = self.VERSION
        kind = "application/octet-stream"
        lines = [method, "", "", str(len(data or "") or ""), "", kind, *[""] * 6]
        lines += [f"{name}:{value}" for name, value in own.items()]
        lines += [f"/{self.ACCOUNT}{url.path}"]
        lines += [f"{name}:{value}" for name, value in sorted(parse_qsl(url.query))]
        own["Authorization"] = f"SharedKey {self.ACCOUNT}:" + self.sign("\n".join(lines))
        return fetch(method, url.geturl(), data, {"Content-Type": kind, **own})

    def sas_token(self):
        """For the whole account."""
        fields = {"sp": "rwdlc", "ss": "b", "srt": "sco", "se": "2099-01-01T00:00:00Z"}
        signed = [self.ACCOUNT, "rwdlc", "b", "sco", "", fields["se"], "", "", self.VERSION, "", ""]
        fields |= {"sv": self.VERSION, "sig": self.sign("\n".join(signed))}
        return "&".join(f"{name}={quote(value, safe='')}" for name, value in fields.items())

    def create(self, container):
        self.send("PUT", f"/{container}?restype=container")
        return f"https://{self.ACCOUNT}.blob.core.windows.net/{container}"

    def put(self, container, key, content):
        self.send("PUT", f"/{container}/{quote(key)}", content)

    def get(self, container, key):
        return self.send("GET", f"/{container}/{quote(key)}")

    def keys(self, container):
        listing = self.send("GET", f"/{container}?restype=container&comp=list")
        return [name.text for name in ElementTree.fromstring(listing).iter("Name")]


def install_fake_gcs(folder):
    go = tool("go", "go-nocgo")
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"GOBIN": str(folder), "CGO_ENABLED": "0", "GOCACHE": scratch}
        # Without optimisation it builds sooner.
        command = [go, "install", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w", FAKE_GCS]
        run_installer(command, env=os.environ | settings)


class FakeGcs(Server):
    block_name = "gcp"

    def __init__(self):
        self.home = installed("fake-gcs", FAKE_GCS, install_fake_gcs)
        super().__init__()
        self.block = {"endpoint": self.url, "anonymous": True}

    def command(self):
        return [
            *[self.home / "fake-gcs-server", "-scheme", "http", "-backend", "memory"],
            *["-host", "127.0.0.1", "-port", str(self.port), "-log-level", "error"],
            *["-external-url", self.url],
        ]

    def is_ready(self):
        return self.call("GET", "/storage/v1/b")

    def create(self, bucket):
        self.call("POST", "/storage/v1/b", {"name": bucket})
        return f"gs://{bucket}"

    def put(self, bucket, key, content):
        path = f"/upload/storage/v1/b/{bucket}/o?uploadType=media&name={quote(key, safe='')}"
        fetch("POST", self.url + path, content, {"Content-Type": "application/octet-stream"})

    def get(self, bucket, key):
        return fetch("GET", f"{self.url}/storage/v1/b/{bucket}/o/{quote(key, safe='')}?alt=media")

    def keys(self, bucket):
        listing = json.loads(fetch("GET", f"{self.url}/storage/v1/b/{bucket}/o"))
        return [item["name"] for item in listing["items"]]
