"""Each server starts when a test first needs it, and stops at the end of the session."""

import databases
import pytest
import servers
from harness import Millrace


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
