"""The real download code, against a server on the loopback address."""

import bz2
import hashlib
import os
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from transkg.errors import InputError
from transkg.settings.data import BUILT_IN
from transkg.sources import transfer
from transkg.sources.downloads import Download, fetch, listed, public_file
from transkg.sources.public import READERS
from transkg.writing import write_text

CONTENT = "".join(f"a\tr\t{n}\n" for n in range(50_000)).encode()
SHA256 = hashlib.sha256(CONTENT).hexdigest()
PAGE = b'<?xml version="1.0"?>\n<html xmlns="http://www.w3.org/1999/xhtml">Not found</html>'
BODIES = {"page": PAGE, "empty": b"", "half": bz2.compress(CONTENT)[:1000]}


@contextmanager
def serving(certificate=None):
    """The first word of a path says how the server behaves."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            how, first = self.path.split("/")[1], asked.count(self.path) == 1
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if how == "resumable" else 0
            body = BODIES.get(how, CONTENT)[start:]
            status = {"moved": 302, "gone": 404, "down": 503, "busy": 429 if first else 200}
            self.send_response(206 if start else status.get(how, 200))
            self.send_header("Location", "/file")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            cut = how in ("cut", "resumable") or (how == "shaky" and first)
            with suppress(ConnectionError):
                self.wfile.write(body[:70_000] if cut else body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        if certificate:
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)
            running.socket = context.wrap_socket(running.socket, server_side=True)
        Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"{'https' if certificate else 'http'}://127.0.0.1:{running.server_port}", asked
        running.shutdown()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("TRANSKG_MIRROR")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(transfer.RETRY, "backoff_factor", 0)
    with serving() as running:
        yield running


def test_a_file_is_fetched_once_through_redirects_and_others_can_read_it(server, tmp_path):
    url, asked = server
    mask = os.umask(0o077)
    try:
        paths = [fetch(Download("set/train.txt", f"{url}/moved", SHA256)) for _ in range(2)]
    finally:
        os.umask(mask)
    assert paths == [tmp_path / "cache/set/train.txt"] * 2
    assert paths[0].read_bytes() == CONTENT
    assert paths[0].stat().st_mode & 0o777 == 0o644
    assert asked == ["/moved", "/file"]


@pytest.mark.parametrize(
    ("path", "name", "sha256", "cause"),
    [
        ("/file", "x.txt", "0" * 64, "checksum"),
        ("/gone", "x.txt", None, "404"),
        ("/down", "x.txt", None, "503"),
        ("/cut", "x.txt", None, "breaking off"),
        ("/empty", "x.txt", None, "is empty"),
        ("/page", "x.txt", None, "web page"),
        ("/page", "x.owl", None, "web page"),
        ("/file", "x.ttl.bz2", None, "does not begin as a .bz2"),
        ("/half", "x.ttl.bz2", None, "cut short"),
    ],
)
def test_a_bad_download_is_refused_and_not_cached(server, tmp_path, path, name, sha256, cause):
    with pytest.raises(InputError, match=f"cannot download .*{path} .*{cause}"):
        fetch(Download(f"set/{name}", server[0] + path, sha256))
    assert not list((tmp_path / "cache/set").iterdir())


@pytest.mark.parametrize("path", ["/busy", "/shaky"])
def test_a_busy_server_or_a_cut_is_tried_again(server, path):
    assert fetch(Download("x", server[0] + path)).read_bytes() == CONTENT
    assert server[1] == [path] * 2


def test_a_transfer_goes_on_from_where_it_broke_off_even_in_the_next_run(server):
    download = Download("x", f"{server[0]}/resumable")  # it needs more attempts than a run makes
    with pytest.raises(InputError, match="next run goes on"):
        fetch(download)
    assert fetch(download).read_bytes() == CONTENT


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_untrusted_certificate_is_named_and_the_advice_works(server, tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=test"
    make += " -addext subjectAltName=IP:127.0.0.1 && cat key certificate > both"
    subprocess.run(make, shell=True, cwd=tmp_path, check=True, capture_output=True)
    with serving(tmp_path / "both") as (url, _):
        with pytest.raises(InputError, match=r"certificate .* not trusted.* REQUESTS_CA_BUNDLE"):
            fetch(Download("x", f"{url}/file"))
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "certificate"))
        assert fetch(Download("x", f"{url}/file")).read_bytes() == CONTENT


def test_a_git_blob_id_is_checked_as_git_makes_it(server):
    blob = (
        subprocess.check_output(["git", "hash-object", "--stdin"], input=CONTENT).decode().strip()
    )
    download = Download("x", f"{server[0]}/file", git_blob=blob)
    (path := fetch(download)).write_bytes(CONTENT[:6])  # cut at a line's end
    with pytest.raises(InputError, match=f"{path} has the git blob id .* Delete it"):
        fetch(download)


@pytest.mark.parametrize("place", ["cache", "mirror", "server"])
def test_a_web_page_is_refused_wherever_it_comes_from(server, tmp_path, monkeypatch, place):
    name = "dbpedia/dbpedia_2016-10.owl"
    write_text(tmp_path / place / name, PAGE.decode())
    mirror = f"{server[0]}/page" if place == "server" else str(tmp_path / "mirror")
    monkeypatch.setenv("TRANSKG_MIRROR", mirror)
    with pytest.raises(InputError, match="web page" + ". Delete it" * (place != "server")):
        public_file(name)
    assert (tmp_path / "cache" / name).exists() == (place == "cache")


def test_an_unconfirmed_checksum_is_reported_at_each_use_but_not_fatal(server, tmp_path, capsys):
    download, told = Download("set/x", f"{server[0]}/file", "0" * 64, confirmed=False), []
    assert fetch(download).read_bytes() == CONTENT
    assert "unconfirmed" in capsys.readouterr().err
    fetch(download, told.append)
    fetch(download._replace(sha256=SHA256), told.append)
    (message,) = told
    assert message.startswith("set/x") and SHA256 in message and str(tmp_path) not in message


def test_real_copies_pass_their_checks(real_data, tmp_path):
    copies = {n: path for n in listed() for path in (real_data / "downloads").glob(f"{n}*")}
    assert "wn18rr-text/entity2text.txt" in copies
    for name, copy in copies.items():
        (path := tmp_path / "mirror" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((bytes if copy.name == path.name else bz2.decompress)(copy.read_bytes()))
        assert public_file(name, pytest.fail) == path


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
