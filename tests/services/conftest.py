"""Each server starts when a test first needs it, and stops at the end of the session."""

import databases
import pytest
import servers
from harness import Millrace
from kafka_servers import JAAS, Kafka
from stand_in import Certificates


@pytest.fixture
def millrace(tmp_path):
    return Millrace(tmp_path)


@pytest.fixture(scope="session")
def opensearch():
    with servers.OpenSearch(knn=True) as server:
        yield server


@pytest.fixture(scope="session")
def solr():
    with servers.Solr(credentials="indexer:s3cret/pass") as server:
        yield server


@pytest.fixture(scope="session")
def solr_cloud():
    with servers.SolrCloud() as cloud:
        yield cloud


@pytest.fixture(scope="session")
def postgres():
    with databases.Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with databases.MariaDB() as server:
        yield server


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    made = Certificates(tmp_path_factory.mktemp("certificates"))
    export = ["pkcs12", "-export", "-passout", "pass:changeit"]
    made.openssl(*export, "-in", "client.pem", "-inkey", "client.key", "-out", "client.p12")
    made.openssl(*export, "-nokeys", "-in", "ca.pem", "-out", "trust.p12")
    return made


@pytest.fixture(scope="session")
def broker(certificates):
    def pem(name):
        return (certificates.folder / name).read_text().replace("\n", "\\n")

    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.key": pem("server.key"),
        "ssl.keystore.certificate.chain": pem("server.pem"),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.certificates": pem("ca.pem"),
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{JAAS} user_reader="open sesame";',
    }
    with Kafka(["SSL", "SASL_SSL"], settings) as server:
        yield server
