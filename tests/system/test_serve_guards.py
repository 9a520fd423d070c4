"""What `serve` refuses, and what it keeps to itself."""

import contextlib
import json
import re
import ssl
from pathlib import Path

import pytest
from harness import TO_STDOUT, json_lines, sequence
from serve_kit import DESCRIPTION, PASSWORD, Server, basic
from stand_in import Certificates

SECRETS = {"ALLOWED": "shown-value", "PRIVATE": "private-value"}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, "--allow-env", "ALLOWED", env=SECRETS) as server:
        yield server


def test_it_binds_to_loopback_and_makes_up_a_password(tmp_path):
    with Server(tmp_path, env={"MILLRACE_API_PASSWORD": ""}) as server:
        assert server.url.startswith("http://127.0.0.1:")
        (password,) = re.findall(r"the password is (\w{24})$", server.log, re.MULTILINE)
        server.get("/v1/run", Authorization=basic(""), status=401)
        assert server.get("/v1/run", Authorization=basic(password)) == []
    assert server.log.count(password) == 1


def test_all_but_the_probes_need_the_password(server):
    for pattern, operations in {**DESCRIPTION["paths"], "/": {"get": {}}}.items():
        for method in operations.keys() - {"parameters"}:
            status = 200 if operations[method].get("security") == [] else 401
            path = re.sub(r"\{\w+\}", "x", pattern)
            server.call(method.upper(), path, status=status, Authorization=None)
    assert server.send("GET", "/").headers["WWW-Authenticate"].startswith("Basic realm=")
    for wrong in (basic(PASSWORD[:-1]), basic(PASSWORD + "\0"), "Basic !", "Basic", "Bearer x"):
        server.get("/v1/run", Authorization=wrong, status=401)
    server.get("/v1/run", Authorization=basic(PASSWORD, user=""))
    assert PASSWORD not in server.log


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "document"},
    ],
)
def test_requests_from_other_sites_are_refused(server, headers):
    refusal = server.call("POST", "/v1/config", {}, status=403, **headers)
    assert refusal["message"] == "Requests from other sites are refused."
    server.get("/v1/config", status=403, **headers)
    assert server.get("/v1/config", Origin=server.url) == {}
    assert "<title>" in server.get("/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")


def test_without_a_password_it_answers_only_to_its_own_names(tmp_path):
    with Server(tmp_path, "--no-password") as server:
        assert "There is no password" in server.log
        for host in ("localhost:1", "127.0.0.1", "[::1]:80"):
            server.get("/v1/run", Authorization=None, Host=host)
        for host in ("other.example", "localhost.other.example:80"):
            assert "only as localhost" in server.get("/v1/run", Host=host, status=403)["message"]


def test_a_body_over_the_limit_is_refused_before_it_is_sent(server):
    message = "A request's body may be 1 MiB at most."
    padded = "a: 1".ljust(1 << 20)
    server.call("POST", "/v1/config", padded)
    announced = server.call("POST", "/v1/config", "", status=413, Content_Length=str(1 << 40))
    assert announced["message"] == message
    in_chunks = server.call("POST", "/v1/config", iter([padded.encode(), b" "]), status=413)
    assert in_chunks["message"] == message


def test_a_small_config_cannot_grow_without_bound(server):
    doubling = ["a0: xxxxxxxx"] + [f"a{n + 1}: ${{a{n}}}${{a{n}}}" for n in range(19)]
    assert "over 8 MiB" in server.call("POST", "/v1/config", "\n".join(doubling), status=400)
    assert "nest" in server.call("POST", "/v1/config", "a:" + "[" * 500_000, status=400)
    assert server.get("/v1/config") == {}


def test_secrets_are_masked(server):
    store = {"s3": {"accessKeyId": "id", "secretAccessKey": "hunter2", "region": "r"}}
    search = {"opensearch": {"url": "https://me:hunter2@127.0.0.1:1", "index": "i"}}
    config_id = server.store({"class": "FileConnector", "paths": ["."], **store}, **search)
    for path in ("/v1/config", f"/v1/config/{config_id}"):
        shown = json.dumps(server.get(path))
        assert "hunter2" not in shown
        assert "@127.0.0.1:1" in shown


@pytest.mark.parametrize("name", ['"own.conf"', 'file("own.conf")', 'required(classpath("own"))'])
def test_a_posted_config_cannot_include(server, millrace, name):
    millrace.write("own.conf", "note: private-value")
    text = server.call("POST", "/v1/config", f"a: 1\ninclude {name}", status=400)
    assert "config:2: error: a posted config cannot include anything" in text


def test_a_posted_config_substitutes_only_allowed_variables(server):
    posted = server.call("POST", "/v1/config", "a: ${ALLOWED}, b: ${?PRIVATE}, c: ${?PATH}")
    assert server.get(f"/v1/config/{posted['configId']}") == {"a": "shown-value"}
    for name in ("PRIVATE", "PATH", "MILLRACE_API_PASSWORD"):
        text = server.call("POST", "/v1/config", f"a: ${{{name}}}", status=400)
        assert f"${{{name}}} is not set in the config or among the variables" in text


def test_a_posted_script_does_not_inherit_the_environment(server, millrace):
    script = (
        "import os\ndef process_document(doc):\n    doc['env'] = dict(os.environ)\n    return doc"
    )
    millrace.write("show.py", script)
    run = server.run(
        sequence(1), [{"class": "ExternalPython", "scriptPath": "show.py"}], **TO_STDOUT
    )
    assert run["status"] == "succeeded", run["runResult"]["message"]
    (doc,) = json_lines(server.output)
    assert doc["env"]["ALLOWED"] == "shown-value"
    assert not {"PRIVATE", "MILLRACE_API_PASSWORD"} & doc["env"].keys()


def test_the_servers_environment_is_not_in_proc(server):
    with contextlib.suppress(PermissionError):  # Only root may look at all.
        assert not Path(f"/proc/{server.process.pid}/environ").read_bytes().strip(b"\0")
    posted = server.call("POST", "/v1/config", "a: ${ALLOWED}")
    assert server.get(f"/v1/config/{posted['configId']}") == {"a": "shown-value"}


def test_tls(tmp_path, millrace):
    trust = ssl.create_default_context(cafile=Certificates(tmp_path).ca)
    with Server(
        tmp_path, "--tls-cert", "server.pem", "--tls-key", "server.key", tls=trust
    ) as server:
        assert server.url.startswith("https://")
        assert server.run(sequence(2))["succeeded"] == 2
    result = millrace.call(
        "serve", "--port=0", "--tls-cert=server.pem", "--tls-key=client.key", code=1
    )
    assert "cannot use the certificate server.pem with the key client.key" in result.stderr
    assert "go together" in millrace.call("serve", "--tls-cert=server.pem", code=2).stderr


def test_a_port_in_use_is_a_clear_error(server, millrace):
    port = server.url.rsplit(":", 1)[1]
    result = millrace.call("serve", "--port", port, code=1)
    assert f"cannot listen on 127.0.0.1, port {port}: Address already in use" in result.stderr


def test_lucilles_settings_file(tmp_path, millrace):
    millrace.write("jobs/a.conf", "connectors: [{ class: SleepConnector, duration: 600000 }]")
    settings = """
server:
  type: default
  applicationConnectors:
    - { type: %s, port: 8080 }
auth: { type: basicAuth, enabled: true, password: from-file }
swagger: { resourcePackage: x }
preventConcurrentRuns: true
presetConfig: { configDirectoryPath: jobs }
"""
    millrace.write("api.yml", settings % "http")
    with Server(tmp_path, "api.yml", env={"MILLRACE_API_PASSWORD": ""}) as server:
        login = {"Authorization": basic("from-file")}
        server.get("/v1/run", status=401)
        server.call("POST", "/v1/run", {"configId": "a.conf"}, **login)
        refusal = server.call("POST", "/v1/run", {"configId": "a.conf"}, status=400, **login)
        assert "locked" in refusal["message"]
    millrace.write("api.yml", settings % "https")
    assert "api.yml:5: error" in millrace.call("serve", "api.yml", "--port=0", code=1).stderr
