"""Loading configs and masking their secrets, through the command line."""

import json
import re

import pytest
from harness import Millrace, conformance

ERRORS = {"Parse": "includes form a cycle", "UnresolvedSubstitution": "is not set in the config"}
SECRET = "hunter2"
WITHOUT_ENV = ("/usr/bin/env", "-i")


def render(millrace, text, *args, env=None):
    millrace.write("job.conf", text)
    return json.loads(millrace.call("render", "job.conf", *args, env=env).stdout)


def test_the_hocon_conformance_set_passes():
    cases = sorted(conformance("hocon").glob("*/input.conf"))
    assert len(cases) == 24
    for case in cases:
        error = case.with_name("expected.error")
        result = Millrace(case.parent).call(
            "render", "--show-secrets", case.name, code=int(error.exists()), under=WITHOUT_ENV
        )
        if error.exists():
            assert ERRORS[error.read_text().strip()] in result.stderr, case
        else:
            expected = json.loads(case.with_name("expected.json").read_text())
            assert json.loads(result.stdout) == expected, case


def test_a_config_that_cannot_load_lists_its_problems(millrace):
    millrace.write("job.conf", "a: ${MR_UNSET_A}\nb: ${MR_UNSET_B}\n")
    result = millrace.call("render", "job.conf", code=1)
    assert result.stdout == ""
    assert re.findall(r"job.conf:(\d): error: \$\{(\w+)\}", result.stderr) == [
        ("1", "MR_UNSET_A"),
        ("2", "MR_UNSET_B"),
    ]


def test_a_substitution_inside_quotes_gets_a_warning(millrace):
    config = millrace.config(millrace.documents([]), url="${HOST}")
    warning = "warning: ${HOST} is not substituted inside quotes; write ${HOST}"
    assert warning in millrace.call("validate", config).stderr


def test_overrides_come_before_substitution(millrace):
    assert render(millrace, "n: 1, m: ${n}", "-Dn=2") == {"n": "2", "m": "2"}


def test_keys_that_suggest_a_secret_are_masked(millrace):
    secret = """password jdbcPassword DB_PASSWORD_PROD ssl.key.password clientSecret token api_key
        secretAccessKey sessionToken accountKey Authorization X-Api-Key sasl.jaas.config dbPass"""
    ordinary = "keyFields maxTokens tokenizer key passwordField pathToServiceKey bypass author"
    config = dict.fromkeys(secret.split() + ordinary.split(), SECRET)
    assert render(millrace, json.dumps({"block": config}))["block"] == {
        key: "***" if key in secret.split() else SECRET for key in config
    }
    assert render(millrace, json.dumps(config), "--show-secrets") == config


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("https://me:pw@host:9200/x", "https://***@host:9200/x"),
        ("https://me:p@s/s#@host/x", "https://***@host/x"),
        ("https://pw@a/x,https://me:pw@b", "https://***@a/x,https://***@b"),
        ("https://host/x?q=1&api_key=pw&sig=pw&r=2", "https://host/x?q=1&api_key=***&sig=***&r=2"),
        (
            "jdbc:sqlserver://h;user=a@b;password={p;w};x",
            "jdbc:sqlserver://h;user=a@b;password=***;x",
        ),
        ("jdbc:oracle:thin:me/pw@host:1521", "jdbc:oracle:thin:***@host:1521"),
        ("AccountName=a;AccountKey=pw==;Suffix=x", "AccountName=a;AccountKey=***;Suffix=x"),
        ("Authorization: Bearer pw", "Authorization: ***"),
        ('{"token": "p\\"w", "n": 1}', '{"token": ***, "n": 1}'),
        ("https://host:8080/@me?to=a@b&keys=1", "https://host:8080/@me?to=a@b&keys=1"),
    ],
)
def test_credentials_within_text_are_masked(millrace, text, masked):
    assert render(millrace, json.dumps({"value": [text]})) == {"value": [masked]}


def test_a_secret_is_masked_where_it_came_from_and_where_it_went(millrace):
    config = """
        source: ${?MR_SECRET}, again: ${MR_SECRET}, login: me, host: db, number: 1234
        db { password: ${source}, dsn: "pw "${db.password}" end", token: ${number} }
        url: "https://"${login}":x@"${host}
        unrelated: hunter2
    """
    assert render(millrace, config, env={"MR_SECRET": SECRET}) == {
        "source": "***",
        "again": "***",
        "login": "***",
        "host": "db",
        "number": "***",
        "db": {"password": "***", "dsn": "pw *** end", "token": "***"},
        "url": "https://***@db",
        "unrelated": SECRET,
    }
