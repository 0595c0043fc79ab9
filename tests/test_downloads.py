"""The real download code, against a server on the loopback address."""

import hashlib
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from transkg.errors import InputError
from transkg.settings.data import BUILT_IN
from transkg.sources.downloads import Download, fetch
from transkg.sources.public import READERS

CONTENT = b"a\tr\tb\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("TRANSKG_MIRROR")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response({"/moved": 302, "/gone": 404}.get(self.path, 200))
            self.send_header("Location", "/file")
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(CONTENT[:100] if self.path == "/cut" else CONTENT)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


def test_a_file_is_fetched_once_through_redirects_with_progress(server, tmp_path, capsys):
    url, asked = server
    paths = [fetch(Download("set/train.txt", f"{url}/moved", SHA256)) for _ in range(2)]
    assert paths == [tmp_path / "cache/set/train.txt"] * 2
    assert paths[0].read_bytes() == CONTENT
    assert asked == ["/moved", "/file"]
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(("path", "sha256"), [("/file", "0" * 64), ("/gone", None), ("/cut", None)])
def test_a_wrong_missing_or_cut_download_leaves_nothing_behind(server, tmp_path, path, sha256):
    with pytest.raises(InputError, match=f"cannot download .*{path}"):
        fetch(Download("set/train.txt", server[0] + path, sha256))
    assert not list((tmp_path / "cache/set").iterdir())


def test_an_unconfirmed_checksum_is_reported_but_not_fatal(server, capsys):
    assert (
        fetch(Download("set/x", f"{server[0]}/file", "0" * 64, confirmed=False)).read_bytes()
        == CONTENT
    )
    assert "unconfirmed" in capsys.readouterr().err


def test_offline_the_message_names_the_url_and_a_place_that_then_works(server, tmp_path):
    with socket.socket() as unanswered:  # bound, so the port is ours, but not listening
        unanswered.bind(("127.0.0.1", 0))
        download = Download("set/x", f"http://127.0.0.1:{unanswered.getsockname()[1]}/x", SHA256)
        with pytest.raises(InputError) as refusal:
            fetch(download)
        place = tmp_path / "cache/set/x"
        assert download.url in str(refusal.value)
        assert str(place) in str(refusal.value)
        place.write_bytes(CONTENT)
        assert fetch(download) == place


def test_a_mirror_is_used_instead_and_checked_alike(server, tmp_path, monkeypatch):
    url, asked = server
    monkeypatch.setenv("TRANSKG_MIRROR", str(tmp_path))
    download = Download("x", f"{url}/file", SHA256)
    with pytest.raises(InputError, match=f"{url}/file and save it as {tmp_path}/x"):
        fetch(download)
    (tmp_path / "x").write_bytes(b"other")
    with pytest.raises(InputError, match="checksum"):
        fetch(download)
    (tmp_path / "x").write_bytes(CONTENT)
    assert fetch(download) == tmp_path / "x"
    assert not asked

    monkeypatch.setenv("TRANSKG_MIRROR", f"{url}/mirror/")
    assert fetch(download).read_bytes() == CONTENT
    assert asked == ["/mirror/x"]


def test_every_built_in_name_has_a_reader():
    assert {"geo", *READERS} == set(BUILT_IN)
