"""VideoFileHandler, on videos that ffmpeg makes."""

import base64
import subprocess

import pytest
from files import assert_failures, file_connector, read, without

HANDLER = {"class": "com.kmwllc.lucille.video.VideoFileHandler"}


def ffmpeg(*arguments, **options):
    command = ["ffmpeg", "-loglevel", "error", *arguments]
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Twenty grey frames, eight a second, each lighter by 10. Its index is at its end."""
    path = tmp_path_factory.mktemp("video") / "clip.mov"
    frames = b"".join(bytes([10 * n]) * 64 * 48 * 3 for n in range(20))
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "64x48", "-r", "8", "-i", "-"]
    ffmpeg(*raw, "-c:v", "rawvideo", path, input=frames)
    return path


@pytest.mark.threaded
def test_every_so_many_frames_become_documents(millrace, clip):
    options = {
        "frameStride": 9,
        "docIdPrefix": "p-",
        "docIdFormat": "<%s>",
        "frameImageField": "png",
    }
    docs = read(millrace, "a.b.mov", clip.read_bytes(), **HANDLER, **options).docs
    assert without(docs, "png") == [
        {
            "id": f"p-<a.b>-f{index}",
            "source": (millrace.folder / "a.b.mov").as_uri(),
            "file_name": "a.b.mov",
            "frame_index": index,
            "frame_time_ms": 125 * index,
            "frame_timecode": timecode,
            "image_width": 64,
            "image_height": 48,
        }
        for index, timecode in [(0, "00:00:00.000"), (9, "00:00:01.125"), (18, "00:00:02.250")]
    ]
    images = b"".join(base64.b64decode(doc["png"]) for doc in docs)
    pixels = ffmpeg("-f", "png_pipe", "-i", "-", "-f", "rawvideo", "-", input=images)
    assert pixels == b"".join(bytes([grey]) * 64 * 48 * 3 for grey in (0, 90, 180))


def test_a_cut_off_video_gives_its_frames_and_fails(millrace, clip):
    whole = ffmpeg("-i", clip, "-c:v", "mjpeg", "-f", "matroska", "-")
    result = read(millrace, "a.mkv", whole[: len(whole) * 2 // 3], 3, **HANDLER, frameStride=0)
    assert 0 < len(result.ids) < 20
    assert result.ids == [f"a-f{n}" for n in range(len(result.ids))]
    assert_failures(result, [(None, "ffmpeg cannot decode all of it")])


def test_what_is_no_video_fails_and_no_playlist_is_followed(millrace, clip):
    millrace.write("in/a.mov", "not a video")
    millrace.write("in/b.mov", f"ffconcat version 1.0\nfile {clip}\n")
    result = millrace.run(file_connector("in", fileHandlers={"mov": HANDLER}), code=3)
    assert_failures(result, [(None, "ffmpeg cannot decode it"), (None, "not on whitelist")])


def test_videos_of_one_name_do_not_overwrite_each_other(millrace, clip):
    for folder in "ab":
        millrace.write(f"in/{folder}/clip.mov", clip.read_bytes())
    handlers = {"mov": HANDLER | {"frameStride": 99}}
    result = millrace.run(file_connector("in", fileHandlers=handlers), code=3)
    assert result.ids == ["clip-f0"]
    assert_failures(result, [(None, "would overwrite those of")])


def test_a_missing_ffmpeg_stops_the_run(millrace, clip):
    connector = file_connector(str(clip), fileHandlers={"mov": HANDLER})
    assert "ffmpeg" in millrace.run(connector, code=1, env={"PATH": "/nowhere"}).stderr
