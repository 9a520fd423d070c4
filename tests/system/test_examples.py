"""Each folder of examples/, by the commands in its README; and the links of the manual.

test_install.py runs `plugin`, and tests/services runs `rag`.
"""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT, json_lines
from kafka_kit import MockCluster, Site, eventually
from search_stand_in import SearchStandIn
from stand_in import CLEAN_ENV

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def shell(script, folder, **env):
    env = os.environ | CLEAN_ENV | {"PATH": f"{BUILD}:{os.environ['PATH']}"} | env
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert not re.search("WARN|warning", done.stderr)
    return done.stdout


@pytest.fixture
def follow(tmp_path):
    def run(name, **env):
        shutil.copytree(ROOT / "examples" / name, tmp_path, dirs_exist_ok=True)
        return shell(blocks(tmp_path / "README.md", "sh")[0], tmp_path, **env)

    return run


def only_hit(output, *fields):
    [hit] = json_lines(output)
    return [hit["document"].get(field) for field in fields]


def test_each_example_is_listed_and_run():
    folders = {path.name for path in (ROOT / "examples").iterdir() if path.is_dir()}
    listed = re.findall(r"^\| \[(.*?)\]", (ROOT / "examples/README.md").read_text(), re.MULTILINE)
    assert set(listed) == folders
    assert all(
        f"test_{name.replace('-', '_')}" in globals() for name in folders - {"plugin", "rag"}
    )


def test_demo(follow):
    output = follow("demo")
    assert "1 passed" in output
    assert "\n 3. " in output


def test_csv_to_opensearch(follow):
    with SearchStandIn("OpenSearch") as server:
        follow("csv-to-opensearch", OPENSEARCH_URL=server.url)
    [[first, wheel, second, _]] = server.bulks
    assert (first["index"]["_id"], second["index"]["_id"]) == ("W-100", "S-210")
    assert wheel == {
        "title": "Oak water wheel",
        "price": "1450.00",
        "tags": ["oak", "outdoor"],
        "added": "2024-03-14T00:00:00Z",
    }


def test_database_sync(follow, millrace):
    follow("database-sync")
    found = millrace.call("search", "index.db", "wheel gate", "--json").stdout
    assert only_hit(found, "title", "review") == [
        "Elm water wheel",
        ["Turns all day", "Heavy to install"],
    ]


def test_xml(follow):
    assert only_hit(follow("xml"), "id", "subjects", "xml") == [
        "b2",
        ["the navy", "families"],
        None,
    ]


def test_feed(follow):
    assert only_hit(follow("feed"), "text", "pubDate") == [
        "The river is falling again.",
        "2024-03-05T08:30:00Z",
    ]


def test_html_pages(follow):
    assert only_hit(follow("html-pages"), "title", "links") == ["Water wheels", "races.html"]


def test_scripts(follow):
    orders = [json.loads(line) for line in follow("scripts").splitlines()[-2:]]
    assert [(o["total"], o["size"], o["domain"], o["language"]) for o in orders] == [
        (125, "large", "example.com", "en"),
        (12, "small", "example.org", "fr"),
    ]


def test_kafka_stream(millrace, monkeypatch):
    shutil.copy(ROOT / "examples/kafka-stream/job.conf", millrace.folder)
    with (
        SearchStandIn("OpenSearch") as server,
        MockCluster() as cluster,
        Site(millrace, cluster.address) as site,
    ):
        for topic in ("articles", "articles_fail"):
            cluster.create(topic, 1)
        monkeypatch.setenv("KAFKA_SERVERS", cluster.address)
        monkeypatch.setenv("OPENSEARCH_URL", server.url)
        site.produce("articles", [("a", '{"id": "a", "title": " News "}'), ("b", None)])
        service = site.start("worker-indexer")
        eventually(lambda: sum(map(len, server.bulks)) == 3 or service.has_ended)
        service.stop()
    _, article, deletion = (line for bulk in server.bulks for line in bulk)
    assert (article["title"], deletion["delete"]["_id"]) == ("News", "b")


def anchors(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.DOTALL)
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)


def test_relative_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in links(page):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert broken == []


def test_the_index_leads_to_every_page():
    listed = {path for path, _ in links(ROOT / "docs/README.md")} | {"README.md"}
    assert {page.name for page in ROOT.glob("docs/*.md")} <= listed


def test_the_first_pipeline(tmp_path):
    page = ROOT / "docs/first-pipeline.md"
    start, *rest = blocks(page, "sh")
    shell(start, tmp_path)
    config = tmp_path / "products.conf"
    [stage] = blocks(page, "hocon")
    config.write_text(config.read_text().replace("stages: [\n", f"stages: [\n{stage}"))
    output = shell("exec 2>&1\n" + "".join(rest), tmp_path)
    assert all(shown in output for shown in blocks(page, "text"))
    assert "\n 1. W-100 " in output
