"""Kafka's settings, and its modes on a mock cluster. tests/services has the real broker.

None is marked `threaded`: librdkafka uses C11 threads, which ThreadSanitizer cannot follow.
"""

import json
import socket

import pytest
from harness import sequence
from kafka_kit import letter_of, mock_site

BLOCK = {"bootstrapServers": "127.0.0.1:1"}
JAAS = "org.apache.kafka.common.security.plain.PlainLoginModule required"


@pytest.fixture
def site(millrace):
    with mock_site(millrace) as site:
        yield site


def test_an_external_run_accounts_for_children_drops_and_failures(site):
    stages = [
        {"class": "ProbeStage", "failOn": ["7"]},
        {"class": "CreateChildrenStage", "numChildren": 2, "dropChild": 1},
        {"class": "ProbeBatchStage"},
    ]
    site.configure([sequence(500)], stages, worker={"threads": 3, "maxRetries": 1})
    result = site.run("external", code=3)
    assert result.counts == (998, 1, 499)
    assert f"The topic {site.fail} has failed documents." in result.stderr
    parents = [str(n) for n in range(500) if n != 7]
    assert sorted(doc["id"] for doc in site.output) == sorted(
        parents + [f"{parent}_child2" for parent in parents]
    )
    [failed] = site.records(site.fail)
    assert (failed.key(), json.loads(failed.value())["id"]) == (b"7", "7")
    assert letter_of(failed)["error"] == "told to fail"
    assert (site.committed(site.source), site.committed(site.dest)) == (500, 998)


def test_the_connector_reads_to_the_end_and_commits(site):
    site.produce(site.source, [("k", '{"sku": 5}'), ("k", "{"), ("7", None), ("k", '{"id": "b"}')])
    kafka = {key: site.kafka[key] for key in ("bootstrapServers", "consumerGroupId")}
    connector = {
        "class": "com.kmwllc.lucille.connector.KafkaConnector",
        "kafka": kafka | {"topic": site.source},
        "idField": "sku",
        "docIdPrefix": "x-",
        "continueOnTimeout": False,
    }
    site.configure([connector])
    assert "x-5" in site.millrace.call("preview", "job.conf", "--limit", "9", code=3).stdout
    assert site.committed(site.source) == 0
    result = site.run("local", code=3)
    assert [doc["id"] for doc in site.output] == ["x-5", "x-b"]
    failures = {failure["id"]: failure for failure in result.failures}
    assert failures["k"]["record"] == "{"
    assert failures["7"]["error"].startswith("the value is null")
    assert site.committed(site.source) == 4


@pytest.mark.parametrize("command", [["worker"], ["run", "--mode", "distributed"]])
def test_no_broker_is_an_error_that_names_the_address(millrace, command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        kafka = {"bootstrapServers": address, "connectTimeout": 200}
        result = millrace.call(*command, millrace.config(sequence(1), kafka=kafka), code=1)
    assert f"no Kafka broker answers at {address}" in result.stderr


def test_lucilles_spelt_out_defaults_and_java_properties_are_valid(millrace):
    millrace.write(
        "client.conf",
        "! Java's syntax, whatever the name\nmax.poll.records 1\nenable.auto.commit: true\n"
        f'sasl.jaas.config={JAAS} \\\n  username="u" password="p";\nfetch.max.wait.ms=50\n'
        "ssl.endpoint.identification.algorithm=\nmetrics.num.samples=2\n",
    )
    kafka = BLOCK | {
        "documentSerializer": "com.kmwllc.lucille.message.KafkaDocumentSerializer",
        "documentDeserializer": "com.kmwllc.lucille.message.KafkaDocumentDeserializer",
        "consumerPropertyFile": "client.conf",
        "producer": {"buffer": {"memory": 1 << 26}, "max.request.size": 1 << 20, "acks": "all"},
    }
    result = millrace.call("validate", millrace.config(sequence(1), kafka=kafka))
    [warning] = result.stderr.splitlines()
    assert "metrics.num.samples is not a property that librdkafka has" in warning


@pytest.mark.parametrize(
    ("kafka", "text"),
    [
        ({"securityProtocol": "TLS"}, 'Invalid value "TLS"'),
        ({"producer": {"acks": 1}}, "acks of '1' could lose documents; write all"),
        ({"producer": {"partitioner.class": "a.B"}}, "records are placed by their key"),
        ({"consumer": {"bootstrap.servers": ["a"]}}, "a list cannot be a property"),
        ({"consumer": {"partition.assignment.strategy": "Sticky"}}, "write range or roundrobin"),
        ({"consumer": {"ssl.truststore.location": "a.jks"}}, "keytool -importkeystore"),
        ({"consumer": {"ssl.truststore.location": "none"}}, "cannot read 'none'"),
        ({"admin": {"sasl.login.callback.handler.class": "a.B"}}, "cannot be honoured"),
        ({"admin": {"sasl.jaas.config": "Krb5LoginModule required;"}}, "sasl.kerberos.keytab"),
        ({"admin": {"sasl.jaas.config": f'{JAAS} password="hunter2";'}}, "both a username"),
        ({"consumerPropertyFile": "none"}, "kafka.consumerPropertyFile"),
        ({"documentDeserializer": "com.example.Avro"}, "unknown codec 'com.example.Avro'"),
        ({"tombstones": "delete"}, "set 'indexer.deletionMarkerField'"),
        ({"eventTopic": "a b"}, "'a b' cannot be the name of a topic"),
        ({"sourceTopic": "a.*"}, "'a.*' cannot be the name of a topic"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_an_error(millrace, kafka, text):
    millrace.write("a.jks", b"\xfe\xed\xfe\xed")
    result = millrace.call("worker", millrace.config(sequence(1), kafka=BLOCK | kafka), code=1)
    assert text in result.stderr
    assert "hunter2" not in result.stderr


def test_a_service_needs_to_know_its_pipeline(millrace):
    pipelines = [{"name": "one"}, {"name": "two words"}]
    millrace.write("job.conf", json.dumps({"pipelines": pipelines, "kafka": BLOCK}))
    for operands, text in [
        ([], "name one after the config"),
        (["onne"], "there is no pipeline named 'onne'; did you mean 'one'?"),
        (["-Dworker.pipeline=two words"], "topics are named after 'two words'"),
        (["one", "-Dredis.url=rediss://127.0.0.1:1"], "TLS is not supported"),
    ]:
        assert text in millrace.call("indexer", "job.conf", *operands, code=1).stderr
