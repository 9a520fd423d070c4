"""An installed millrace, moved elsewhere, and plugins built against it outside the tree."""

import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT, SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="a plain compiler cannot link to this build")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def shell(prefix, tmp_path):
    env = os.environ | {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "CMAKE_PREFIX_PATH": str(prefix),
    }

    def run(script):
        done = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_example_plugin_builds_passes_its_tests_and_runs(shell, tmp_path):
    shutil.copytree(ROOT / "examples/plugin", tmp_path, dirs_exist_ok=True)
    shell("cmake -B build -G Ninja; cmake --build build; ctest --test-dir build --no-tests=error")
    assert "1 passed" in shell("millrace test job.conf")
    assert shell("millrace run job.conf").splitlines() == [
        '> {"id":"1","text":"hello world","words":2}',
        '> {"id":"2","text":"the mill is turning","words":4}',
    ]
    described = shell("MILLRACE_PATH=build millrace describe WordCount")
    assert "Field for the number of words." in described


def test_the_manual_leads_to_a_tested_stage(shell, tmp_path):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)
    _, source, config, commands, *_ = blocks
    (tmp_path / "shout.c").write_text(source)
    (tmp_path / "shout.conf").write_text(config)
    assert "1 passed" in shell(commands)


def test_the_program_and_the_library_find_their_modules(shell, prefix, tmp_path):
    assert "DetectLanguage" in shell("millrace describe DetectLanguage")
    (tmp_path / "host.c").write_text("""
        #include <millrace/test.h>
        int main(void) {
            const char *stage = "class: DetectLanguage, source: [a], languageField: b";
            return mr_test_stage(NULL, stage, "{\\"id\\": \\"1\\"}")->records->sent.count != 1;
        }""")
    shell(f"cc host.c $(pkg-config --cflags --libs millrace); LD_LIBRARY_PATH={prefix}/lib ./a.out")


def test_each_header_stands_alone_and_its_functions_are_exported(shell, prefix):
    headers = sorted((prefix / "include/millrace").glob("*.h"))
    shell(
        f"cc -std=c17 -Wall -Werror -fsyntax-only -I{prefix}/include {' '.join(map(str, headers))}"
    )
    text = "".join(header.read_text() for header in headers)
    declared = set(re.findall(r"^MR_API [^;]*?\b(mr_\w+)\(", text, re.MULTILINE))
    for name in ("bin/millrace", "lib/libmillrace.so"):
        assert declared <= set(shell(f"nm -D --defined-only -j {prefix / name}").split())
