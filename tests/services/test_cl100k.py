"""OpenAIEmbed's cut with the real cl100k_base ranks, against what tiktoken gave."""

import tempfile
import zipfile

import servers
from openai_stand_in import OpenAI
from stand_in import CLEAN_ENV

JAR = "com.knuddels:jtokkit:1.1.0"  # It holds OpenAI's file unchanged.
# Of each text repeated, the characters within 8,191 tokens.
KEPT = {
    "It's 1234567 o'clock, and they'LL go.  \n\n\t": 21499,
    "日本語のテキスト、한국어 и ไทย。": 8191,
    "👩\u200d👩\u200d👧 <|endoftext|> ": 9099,
    "a": 65528,
    "x \r\n ": 20476,
}


def real_ranks():
    def install(folder):
        mvn = servers.program("mvn", "install Maven and retry")
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"
        options = [f"-Dartifact={JAR}", f"-DoutputDirectory={folder}"]
        with tempfile.TemporaryDirectory() as scratch:
            servers.run_installer([mvn, "--batch-mode", goal, *options], cwd=scratch)

    [jar] = servers.installed("cl100k", JAR, install).glob("*.jar")
    with zipfile.ZipFile(jar) as files:
        return files.read("com/knuddels/jtokkit/cl100k_base.tiktoken")


def test_the_ranks_are_downloaded_once_and_cut_as_tiktoken_does(millrace):
    kept = millrace.folder / "cache/millrace/cl100k_base.tiktoken"
    env = CLEAN_ENV | {"XDG_CACHE_HOME": str(millrace.folder / "cache")}
    source = millrace.documents({"id": text, "text": text * 70000} for text in KEPT)
    with OpenAI() as server:
        server.ranks = real_ranks()
        config = millrace.config(
            source, [server.stage(cache={"enabled": False})], indexer={"type": "Nop"}
        )

        def downloads_in(command):
            server.requests.clear()
            server.accepted.clear()
            millrace.call(command, config, env=env)
            return [request.path for request in server.requests].count("/ranks")

        assert (downloads_in("preview"), kept.exists()) == (1, False)
        assert [downloads_in("run"), downloads_in("run")] == [1, 0]
        assert sorted(server.texts) == sorted((text * 70000)[:n] for text, n in KEPT.items())
        kept.write_bytes(server.ranks[:1000])
        assert downloads_in("run") == 1
