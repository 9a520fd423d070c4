"""What the tests of file handlers share."""

READ_SIZE = 128 * 1024  # Files are read this much at a time.
SMALL_FILE = 64 * 1024  # Up to this size, a worker reads the whole file.
ALPHABET = 'abc xyz019 ,,;|\t""\'\\\r\n\n{}[]:é漢😀\u2028'


def file_connector(*paths, **keys):
    return {"class": "FileConnector", "paths": list(paths), **keys}


def read(millrace, name, content, code=0, settings=None, **options):
    """Runs one file through the handler for its extension."""
    millrace.write(name, content)
    connector = file_connector(name, fileHandlers={name.rsplit(".")[-1].lower(): options})
    return millrace.run(connector, code=code, **(settings or {}))


def read_folder(millrace, files, code=0, **options):
    """Runs many files of one kind at once; their order is that of their names."""
    for name, content in files.items():
        millrace.write(f"in/{name}", content)
    handlers = {name.rsplit(".")[-1]: options}
    return millrace.run(file_connector("in", fileHandlers=handlers), code=code)


def without(docs, *names):
    return [{k: v for k, v in doc.items() if k not in ("run_id", *names)} for doc in docs]


def assert_failures(result, expected):
    """`expected` has a line (None for a whole file) and part of the message for each failure."""
    assert [failure.get("line") for failure in result.failures] == [line for line, _ in expected]
    for failure, (_, part) in zip(result.failures, expected, strict=True):
        assert failure["phase"] == "source"
        assert part in failure["error"]
    assert result.counts[1] == len(expected)


def random_text(rng, longest=40):
    return "".join(rng.choices(ALPHABET, k=rng.randrange(longest)))
