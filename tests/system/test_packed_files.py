"""FileConnector on archives and compressed files, which Python's own libraries make."""

import base64
import bz2
import gzip
import hashlib
import io
import json
import lzma
import random
import struct
import tarfile
import zipfile
import zlib

import pytest
from files import file_connector

BOTH = {"handleArchivedFiles": True, "handleCompressedFiles": True}


def zstd(data):
    """A frame of raw blocks (RFC 8878), since Python has no compressor."""
    blocks = [data[at : at + 1000] for at in range(0, len(data), 1000)] or [b""]
    frame = b"\x28\xb5\x2f\xfd\x00\x50"
    for number, block in enumerate(blocks, 1):
        frame += (len(block) << 3 | (number == len(blocks))).to_bytes(3, "little") + block
    return frame


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}


def tar_of(entries):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in entries.items():
            header = tarfile.TarInfo(name)
            header.mtime = 1700000000
            header.size = len(content or b"")
            header.type = tarfile.DIRTYPE if content is None else tarfile.REGTYPE
            archive.addfile(header, io.BytesIO(content or b""))
    return out.getvalue()


class Unseekable(io.BytesIO):
    def seek(self, *_):
        raise OSError


def zip_of(entries, sink=io.BytesIO, method=zipfile.ZIP_DEFLATED):
    out = sink()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content or b"")
    return out.getvalue()


ARCHIVERS = {
    "a.tar": tar_of,
    "a.zip": zip_of,
    "streamed.ZIP": lambda entries: zip_of(entries, Unseekable),
    "a.tar.gz": lambda entries: gzip.compress(tar_of(entries)),
    "a.tgz": lambda entries: gzip.compress(tar_of(entries)),
    "a.tar.xz": lambda entries: lzma.compress(tar_of(entries)),
}


def lines(ids):
    return "".join(
        json.dumps({"id": str(i), "t": hashlib.md5(b"%d" % i).hexdigest()}) + "\n" for i in ids
    ).encode()


def run(millrace, files, code=0, options=BOTH, **keys):
    for name, content in files.items():
        millrace.write(f"in/{name}", content)
    handlers = {"json": {}, "csv": {}}
    connector = file_connector("in", fileHandlers=handlers, fileOptions=options, **keys)
    return millrace.run(connector, code=code)


def failed(result):
    return {item["source"].split("/in/")[1]: item["error"] for item in result.failures}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_of_one_or_many_streams(millrace, suffix):
    pack = COMPRESSORS[suffix]
    files = {
        f"a.jsonl.{suffix}": pack(lines(range(3))),
        f"b.jsonl.{suffix}": pack(lines(range(3, 9000))) + pack(b"") + pack(lines([9000])),
        f"c.jsonl.{suffix}": pack(b""),
        f"d e.txt.{suffix}": pack(b"plain"),
    }
    result = run(millrace, files)
    assert result.ids[:-1] == [str(i) for i in range(9001)]
    path = f"file://{millrace.folder}/in/d%20e.txt.{suffix}!d e.txt"
    whole = result.docs[-1]
    assert (whole["id"], whole["file_path"]) == (hashlib.md5(path.encode()).hexdigest(), path)
    assert whole["file_size_bytes"] == len(files[f"d e.txt.{suffix}"])
    assert base64.b64decode(whole["file_content"]) == b"plain"


def test_gzip_headers_and_trailers_at_every_place_near_a_buffer_edge(millrace):
    def member(data, padding):
        extra = struct.pack("<H", padding) + bytes(padding)
        header = b"\x1f\x8b\x08\x1c" + bytes(6) + extra + b"name\0comment\0"
        return header + zlib.compress(data, wbits=31)[10:]

    start = member(b"", 60000) * 2
    edge = 128 * 1024 - len(start) - len(member(lines([0]), 0))
    files = {
        f"{n:02}.jsonl.gz": start
        + member(lines([0]), edge + 15 - n)
        + member(lines([1]), 2)
        + b"\0"
        for n in range(50)
    }
    assert run(millrace, files).ids == ["0", "1"] * 50


@pytest.mark.parametrize("name", ARCHIVERS)
def test_archive_entries(millrace, name):
    entries = {
        "dir/": None,
        "dir/é 1.txt": b"one",
        "rows.CSV": b"a\n1\n2\n",
        "bad.csv": b"\xff\n1\n",
        "left.log": b"x",
        "big.jsonl": lines(range(5000)),
        "inner.zip": zip_of({"x": b"y"}),
    }
    result = run(
        millrace, {name: ARCHIVERS[name](entries)}, 3, filterOptions={"excludes": [".*log"]}
    )
    assert result.ids[1:-1] == [f"{name}!rows.CSV-{n}" for n in (1, 2)] + list(
        map(str, range(5000))
    )
    assert list(failed(result)) == [f"{name}!bad.csv"]
    first = result.docs[0]
    assert first["file_path"] == f"file://{millrace.folder}/in/{name}!dir/é 1.txt"
    assert (first["file_size_bytes"], first["file_content"]) == (3, "b25l")
    assert "file_creation_date" not in first
    assert "zip" in name.lower() or first["file_modification_date"] == "2023-11-14T22:13:20Z"
    assert result.docs[-1]["file_path"].endswith("!inner.zip")


def test_sizes_without_content(millrace):
    files = {"a.zip": zip_of({"x": b"12345"}, Unseekable), "b.txt.gz": gzip.compress(b"1")}
    docs = run(millrace, files, options={**BOTH, "getFileContent": False}).docs
    assert [doc["file_size_bytes"] for doc in docs] == [5, len(files["b.txt.gz"])]
    assert not any("file_content" in doc for doc in docs)


@pytest.mark.parametrize("name", [*ARCHIVERS, *(f"a.jsonl.{suffix}" for suffix in COMPRESSORS)])
def test_a_file_cut_anywhere_is_a_failure(millrace, name):
    if name in ARCHIVERS:
        whole = ARCHIVERS[name]({"a.jsonl": lines(range(9)), "b.jsonl": lines(range(9, 20))})
    else:
        whole = COMPRESSORS[name.split(".")[-1]](lines(range(20)))
    # What follows a tar archive's end mark is padding.
    end = len(whole.rstrip(b"\0")) + 512 if name == "a.tar" else len(whole)
    cuts = {*range(0, end, 64), *range(end - 30, end), *random.Random(1).sample(range(end), 30)}
    files = {f"{cut}/{name}": whole[:cut] for cut in cuts}
    assert {source.split("!")[0] for source in failed(run(millrace, files, 3))} == set(files)


def test_damage_is_named_and_spares_the_rest(millrace):
    good = gzip.compress(lines([1]))
    stored = zip_of({"a.txt": b"first", "b.jsonl": lines([2])}, method=zipfile.ZIP_STORED)
    locked = bytearray(zip_of({"a.txt": b"secret" * 9, "b.jsonl": lines([3])}))
    locked[6] |= 1
    result = run(
        millrace,
        {
            "checksum.txt.gz": good[:-8] + bytes(4) + good[-4:],
            "checksum.zip": stored.replace(b"first", b"fir5t"),
            "locked.zip": bytes(locked),
            "more.txt.bz2": bz2.compress(b"a") + b"and more",
            "more.txt.gz": good + b"and more",
            "text.txt.gz": b"not compressed",
            "text.zip": b"not an archive" * 99,
        },
        3,
    )
    expected = {
        "checksum.txt.gz": "its gzip checksum is wrong",
        "checksum.zip!a.txt": "bad CRC",
        "locked.zip!a.txt": "it is encrypted",
        "more.txt.bz2": "other bytes follow",
        "more.txt.gz": "bytes that are not gzip data",
        "text.txt.gz": "it is not gzip, bzip2, xz or zstd data",
        "text.zip": "it is not a zip or tar archive",
    }
    assert list(failed(result)) == list(expected)
    for name, message in expected.items():
        assert message in failed(result)[name]
    assert result.ids == ["2", "3"]


def test_an_entry_is_never_lost_in_silence(millrace):
    entries = {f"{i}.jsonl": lines([i]) for i in range(3)}
    whole_zip = zip_of(entries)
    second = whole_zip.index(b"PK\3\4", 1)
    unknown_method = bytearray(whole_zip)
    unknown_method[8] = 9
    whole_tar = tar_of(entries)
    files = {
        "joined.tar": whole_tar * 2,
        "joined.zip": whole_zip * 2,
        "lost header.zip": whole_zip[:second] + b"??" + whole_zip[second + 2 :],
        "method.zip": bytes(unknown_method),
        "name.zip": zip_of({"é.txt": b"a"}).replace("é".encode(), b"\xff\xff"),
        "zeroed header.tar": whole_tar[:1024] + bytes(512) + whole_tar[1536:],
    }
    expected = [
        "other bytes follow the tar archive's end mark",
        "another zip archive follows the first",
        "the zip archive lists 3 entries, but 2 were found",
        "it cannot be unpacked: Unsupported ZIP compression method",
        "an entry has no name, or a malformed one",
        "other bytes follow the tar archive's end mark",
    ]
    for error, part in zip(failed(run(millrace, files, 3)).values(), expected, strict=True):
        assert part in error


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_damage_anywhere_is_a_failure_or_harmless(millrace, name):
    whole = ARCHIVERS[name]({f"{i}.txt": lines([i]) for i in range(3)})
    files = {
        f"{at:03}{name}": whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]
        for at in range(len(whole))
    }
    result = run(millrace, files, 3)
    contents = {file: [] for file in files}
    for doc in result.docs:
        file = doc["file_path"].split("/in/")[1].split("!")[0]
        contents[file].append(base64.b64decode(doc["file_content"]))
    for file in files.keys() - {source.split("!")[0] for source in failed(result)}:
        assert contents[file] == [lines([i]) for i in range(3)], file


def test_names_in_a_windows_code_page_stay_apart(millrace):
    archive = zip_of({"AAAA.txt": b"", "BBBB.txt": b""})
    archive = archive.replace(b"AAAA", "東京".encode("cp932")).replace(
        b"BBBB", "大阪".encode("cp932")
    )
    paths = [doc["file_path"].split("!")[1] for doc in run(millrace, {"a.zip": archive}).docs]
    assert paths == ["%93%8C%8B%9E.txt", "%91%E5%8D%E3.txt"]


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_the_attributes_that_macos_adds_are_passed_over(millrace, name):
    entries = {"a.json": lines([1]), "__MACOSX/._a.json": b"\0\5\x16\7\0\2", "._b.json": lines([2])}
    assert run(millrace, {name: ARCHIVERS[name](entries)}).ids == ["1", "2"]


def test_a_bomb_meets_the_limit(millrace):
    blank = b" " * (1 << 20)
    files = {
        "a.txt.gz": gzip.compress(blank) * 40,
        "b.zip": zip_of({f"{n}.jsonl": blank for n in range(40)}),
        "c.txt.bz2": bz2.compress(blank) * 40,
    }
    result = run(millrace, files, 3, {**BOTH, "maxExpansion": 2})
    assert list(failed(result)) == list(files)
    assert all("fileOptions.maxExpansion" in error for error in failed(result).values())


def test_each_setting_opens_only_its_kind(millrace):
    files = {"a.tar": tar_of({"x": b"1"}), "b.tgz": gzip.compress(tar_of({"x": b"1"}))}
    for setting, other, ends in [
        ("handleArchivedFiles", "handleCompressedFiles", ["a.tar!x", "b.tgz"]),
        ("handleCompressedFiles", "handleArchivedFiles", ["a.tar", "b.tgz!b.tar"]),
    ]:
        result = run(millrace, files, options={setting: True})
        assert [doc["file_path"].split("/in/")[1] for doc in result.docs] == ends
        assert result.stderr.count(f"set fileOptions.{other}") == 1
