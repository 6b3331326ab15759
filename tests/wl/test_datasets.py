"""Names and downloads. Every download goes to a server of our own, or to a closed port."""

import csv
import hashlib
import http.server
import socket
import threading

import pytest

import wl
from tests.wl.formats.samples import ADJACENCY, TU, put, refusal, zipped
from wl.datasets import downloading, finding, sources
from wl.datasets.downloading import download

TU_ZIP = zipped({f"Zoo/Zoo_{part}.txt": text for part, text in TU.items()})
# The length of the first directory entry's comment, damaged so that it hides the other entries.
_LENGTH = TU_ZIP.index(b"PK\x01\x02") + 32
TU_ZIP_WITH_HIDDEN_PARTS = TU_ZIP[:_LENGTH] + b"\xff\xff" + TU_ZIP[_LENGTH + 2 :]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPRESSIVITY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(downloading, "RETRY_PAUSES", (0, 0))
    with socket.socket() as closed:  # bound, so nobody else has the port, but not listening
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("EXPRESSIVITY_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield tmp_path / "cache"


@pytest.fixture
def served(cache, monkeypatch):
    """Maps a path to (status, body, stated length), or to a list of answers to give in turn."""
    answers = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.get(self.path, (404, b"", 0))
            status, body, length = answer.pop(0) if isinstance(answer, list) else answer
            self.send_response(status)
            if length is not None:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("EXPRESSIVITY_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        yield answers
        server.shutdown()


def whole(body):
    return 200, body, len(body)


def test_any_tu_name_downloads_once(served, cache):
    served["/Zoo.zip"] = [whole(TU_ZIP), (404, b"", 0)]
    assert len(wl.read("Zoo")) == len(wl.read("zoo")) == 3
    assert list(cache.iterdir()) == [cache / "Zoo.zip"]


def test_a_checksum_decides_what_is_kept(served, cache):
    body = ADJACENCY.encode()
    source = sources.Source("Set", "http://127.0.0.1:9/a.txt", hashlib.sha256(body).hexdigest())
    served["/Set.txt"] = whole(body + b"\n")
    with pytest.raises(wl.InputError, match="wrong checksum"):
        download(source, cache)
    assert not list(cache.iterdir())
    served["/Set.txt"] = whole(body)
    assert download(source, cache).read_bytes() == body


def test_the_papers_file_passes_its_checksum(served, data_dir):
    served["/MUTAG.txt"] = whole((data_dir / "paper" / "MUTAG.txt").read_bytes())
    assert len(wl.read("mutag")) == 188


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (whole(b"<html>Please sign in</html>"), "not a whole zip"),
        (whole(TU_ZIP[:50] + b"XX" + TU_ZIP[52:]), "not a whole zip"),
        (whole(TU_ZIP_WITH_HIDDEN_PARTS), "not a whole zip"),
        ((200, TU_ZIP[:200], len(TU_ZIP)), "could not be downloaded"),
        ((200, TU_ZIP[:200], None), "not a whole zip"),
        ((503, b"busy", 4), "the server answered 503"),
        ((404, b"", 0), "there is no file or data set 'Zoo'"),
    ],
)
def test_a_failed_download_leaves_nothing(served, cache, answer, expected):
    served["/Zoo.zip"] = answer
    assert expected in refusal("Zoo")
    assert not list(cache.iterdir())


@pytest.mark.parametrize(
    "fault", [(503, b"", 0), (429, b"", 0), (200, TU_ZIP[:200], len(TU_ZIP)), whole(b"<html>")]
)
def test_a_fault_that_may_pass_is_tried_again(served, caplog, fault):
    served["/Zoo.zip"] = [fault, whole(TU_ZIP)]
    assert len(wl.read("Zoo")) == 3
    assert caplog.text.count("trying again") == 1


@pytest.mark.parametrize(("status", "tries"), [(403, 1), (404, 1), (500, 3)])
def test_a_refusal_is_final_and_the_tries_are_few(served, status, tries):
    served["/Zoo.zip"] = [(status, b"", 0)] * 5
    refusal("Zoo")
    assert len(served["/Zoo.zip"]) == 5 - tries


def test_offline_the_message_gives_the_address_and_the_folder(cache):
    message = refusal("PTC")
    assert sources.PAPER[1].url in message
    assert f"put it in {cache} as PTC.txt" in message
    put(cache, "PTC.txt", ADJACENCY)
    assert len(wl.read("PTC")) == 2


def test_half_of_brec_is_not_brec(served, cache, monkeypatch):
    digest = hashlib.sha256(b"A_\n").hexdigest()
    parts = [sources.Source(f"brec/{part}", "http://127.0.0.1:9/a.g6", digest) for part in "ab"]
    monkeypatch.setattr(finding, "_BREC_PARTS", parts)
    served["/brec/a.g6"] = whole(b"A_\n")
    assert "brec/b is not at hand" in refusal("brec")
    assert wl.datasets.find("brec") is None
    served["/brec/b.g6"] = whole(b"A_\n")
    assert len(wl.read("BREC")) == 2


@pytest.mark.parametrize(
    ("typed", "meant"), [("MUTAGG", "MUTAG"), ("imdb-bin", "IMDB-BINARY"), ("ENZYME", "ENZYMES")]
)
def test_a_mistyped_name_gets_a_suggestion(typed, meant):
    assert f"did you mean {meant!r}" in refusal(typed)


@pytest.mark.parametrize("name", ["", "a/b", "../absent", "x" * 5000, "a\0b", "what?"], ids=len)
def test_what_is_no_name_is_not_downloaded(cache, name):
    assert "there is no file or data set" in refusal(name)
    assert not cache.exists()


@pytest.mark.parametrize("within", ["", "paper"])
def test_names_are_found_from_the_data_folder_or_its_paper_folder(data_dir, monkeypatch, within):
    monkeypatch.setenv("EXPRESSIVITY_DATA", str(data_dir / within))
    expected = {
        "MUTAG": "paper/MUTAG.txt",
        "imdbbinary": "paper/IMDB-BINARY.txt",
        "COLLAB": "paper/COLLAB.zip",
        "ENZYMES": "tu/ENZYMES.zip",
        "BREC": "pairs/brec",
        "brec/cfi": "pairs/brec/cfi.g6",
        "sr25": "pairs/strongly-regular/sr251256.g6",
    }
    for name, path in expected.items():
        assert wl.datasets.locate(name) == data_dir / path


def test_the_data_folder_comes_before_the_cache(tmp_path, cache):
    put(cache, "PTC.txt", ADJACENCY)
    assert wl.datasets.locate("PTC", put(tmp_path, "mine/ptc.g6", "A_").parent).name == "ptc.g6"


def test_addresses_and_checksums_are_the_published_ones(data_dir):
    with (data_dir / "sources.csv").open() as file:
        published = {(row["name"], row["url"], row["sha256"]) for row in csv.DictReader(file)}
    assert {(s.name, s.published_at, s.sha256) for s in sources.PAPER + sources.SUITES} == published


@pytest.mark.parametrize(("typed", "meant"), [("market", "markets"), ("a/edge.csv", "a/edges.csv")])
def test_a_mistyped_path_is_named(typed, meant, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / meant).mkdir(parents=True)
    assert refusal(typed).startswith(f"did you mean {meant!r}?")
    assert "did you mean" not in refusal("another")
