"""An installed millrace that has been moved, plugins built against it, and the .deb."""

import json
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
    staged = os.environ | {"DESTDIR": str(folder)}
    subprocess.run(["cmake", "--install", BUILD, "--prefix", "/first"], env=staged, check=True)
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
    output = shell((tmp_path / "README.md").read_text().split("```")[1].removeprefix("sh"))
    assert "1 passed" in output
    assert output.splitlines()[-2:] == [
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


def test_the_man_page_has_each_command_and_option(shell, prefix):
    page = shell(f"MANWIDTH=200 man --warnings -l {prefix}/share/man/man1/millrace.1 2>&1")
    assert page.startswith("MILLRACE(1)")
    for command in re.findall(r"^  (\w\S*)", shell("millrace --help"), re.MULTILINE):
        section = re.search(rf"^   {command}( .*)?\n(    .*\n|\n)+", page, re.MULTILINE)[0]
        for option in re.findall(r"^  (-\S+)", shell(f"millrace {command} --help"), re.MULTILINE):
            assert option in section


# Each prints what the shell would offer for $LINE. zsh's own functions need a terminal.
COMPLETERS = {
    "bash": """. $SHARE/bash-completion/completions/millrace
        compopt() { echo job.conf; }
        read -ra COMP_WORDS <<<"$LINE"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _millrace millrace "${COMP_WORDS[-1]}"; printf '%s\\n' "${COMPREPLY[@]}" """,
    "zsh": """fpath=($SHARE/zsh/site-functions); autoload _millrace
        _files() { echo job.conf }; _describe() { print -l -- ${offers%%:*} }
        words=(${=LINE}); CURRENT=$#words; _millrace""",
    "fish": """source $SHARE/fish/vendor_completions.d/millrace.fish
        complete -C $LINE | cut -f 1""",
}


@pytest.mark.parametrize("name", COMPLETERS)
def test_completion(shell, prefix, tmp_path, name):
    (tmp_path / "job.conf").touch()
    (tmp_path / "script").write_text(COMPLETERS[name])
    for line, offers in {
        "wor": ["worker", "worker-indexer"],
        "com": [],
        "run --all": ["--allow-deletes"],
        "run job.conf --mode d": ["distributed"],
        "search --mode v": ["vector"],
        "run --watch jo": ["job.conf"],
        "describe DetectL": ["DetectLanguage"],
    }.items():
        env = f"HOME=$PWD SHARE={prefix}/share LINE='millrace {line}'"
        assert shell(f"{env} {name} script").split() == offers


@pytest.fixture(scope="module")
def package(prefix, tmp_path_factory):
    """The .deb's relations to other packages, and a folder in which it is unpacked."""
    folder = tmp_path_factory.mktemp("deb")
    deb = subprocess.check_output([ROOT / "packaging/debian/build", BUILD, folder], text=True)
    subprocess.run(["dpkg-deb", "--raw-extract", deb.strip(), folder / "root"], check=True)
    control = (folder / "root/DEBIAN/control").read_text()
    lists = re.findall(r"^(Depends|Recommends|Suggests): (.*)", control, re.MULTILINE)
    relations = {item.split()[0]: kind for kind, items in lists for item in items.split(",")}
    return relations, folder / "root"


def test_the_deb_runs_modules_scripts_and_child_programs(package, shell):
    _, root = package
    output = shell(f"""
        PATH={root}/usr/bin:$PATH; cp {root}/usr/share/doc/millrace/examples/scripts/* .
        millrace run job.conf
        millrace init README.md; millrace run readme.conf; millrace search readme.db logic""")
    assert '"domain":"example.org","language":"fr"' in output
    assert "Your own [logic]" in output
    assert not (root / "usr/lib/millrace/runtimes").exists()


def test_the_deb_names_each_package_that_a_message_asks_for(package):
    relations, root = package
    programs = [path for path in (root / "usr/lib/millrace").rglob("*") if path.is_file()]
    text = b"".join(path.read_bytes() for path in programs).decode("latin-1")
    asked = set(re.findall(r"the package (lib[\w.-]+|[\w-]+(?=[)\0]))", text))
    assert {"libcurl4", "libpq5", "poppler-utils"} <= asked <= set(relations)
    assert relations["libcld2-0"] == relations["libmodest0"] == "Depends"


@pytest.mark.parametrize("name", ["compose.yaml", "kubernetes/*.yaml"])
def test_the_container_files_use_real_commands_and_options(shell, name):
    text = "".join(path.read_text() for path in (ROOT / "packaging").glob(name))
    commands = [json.loads(words) for words in re.findall(r"(?:command|args): (\[.*\])", text)]
    assert commands
    for command, *words in commands:
        options = re.findall(r"^  (-\S+)", shell(f"millrace {command} --help"), re.MULTILINE)
        assert {word for word in words if word.startswith("-")} <= set(options)
    version = shell("millrace --version").split()[1]
    assert set(re.findall(r"image: (\S+)", text)) == {f"millrace:{version}"}
