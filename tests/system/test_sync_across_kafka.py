"""Sync in the Kafka modes, on a mock cluster. Joining a group there takes seconds, so most kills
of services are in tests/services."""

import pytest
from harness import sequence
from kafka_kit import mock_site
from search_stand_in import SearchStandIn
from sync_world import KafkaWorld, backend_faults, check_convergence


@pytest.fixture
def site(millrace):
    with mock_site(millrace) as site:
        site.kafka["consumer"] = {"session.timeout.ms": 4000, "heartbeat.interval.ms": 100}
        yield site


@pytest.mark.parametrize(
    ("seed", "roles"), [(1, ["worker", "indexer"]), (2, ["worker-indexer"])], ids=str
)
def test_the_index_converges(site, seed, roles):
    with SearchStandIn() as server:
        settings = server.settings({"batchSize": 30, "batchTimeout": 10, "maxRetries": 1})
        world = KafkaWorld(site, seed, settings, roles)
        check_convergence(world, server.documents, 2, backend_faults(server, seed, [429]))


@pytest.mark.parametrize(
    ("settings", "flags", "text"),
    [
        ({"kafka": {"events": False}}, [], "'sync' needs events"),
        ({"indexer": {"type": "SQLite"}}, [], "is its indexer's own file; use --mode external"),
        ({}, ["--rebuild"], "--rebuild needs --mode local"),
    ],
)
def test_what_cannot_be_kept_safe_is_refused(millrace, settings, flags, text):
    kafka = {"bootstrapServers": "127.0.0.1:1", **settings.get("kafka", {})}
    settings = {"indexer": {"type": "Nop"}, "sync": {}, **settings, "kafka": kafka}
    config = millrace.config(sequence(1), **settings)
    assert text in millrace.call("run", config, "--mode=distributed", *flags, code=1).stderr
