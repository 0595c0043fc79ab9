"""Copies an address to a file over HTTP, with retries, going on from where an earlier try stopped."""

from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from transkg.errors import InputError
from transkg.progress import bar

# For a server that is busy or out of reach. A certificate's error would only come again.
RETRY = Retry(
    total=4,
    other=0,
    backoff_factor=1,
    status_forcelist=(429, 500, 502, 503, 504),
    raise_on_status=False,
)
ATTEMPTS = 5  # at a transfer that breaks off
TIMEOUT = 30  # seconds of silence


def transfer(url: str, partial: Path) -> None:
    """Completes `partial`, or raises an InputError that gives the cause."""
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        if not any(_append(session, url, partial) for _ in range(ATTEMPTS)):
            raise InputError("the transfer keeps breaking off; the next run goes on from there")


def _append(session: requests.Session, url: str, partial: Path) -> bool:
    """Whether the file is now whole."""
    start = partial.stat().st_size if partial.exists() else 0
    with _request(session, url, start) as response:
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            partial.unlink()
            return False
        if not response.ok:
            raise InputError(f"the server answers {response.status_code} {response.reason}")
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:  # the server sends all of it
            start = 0
        length = response.headers.get("Content-Length", "")
        total = start + int(length) if length.isdecimal() else None
        with (
            partial.open("ab" if start else "wb") as file,
            bar("Downloading", total, "B", start) as shown,
        ):
            try:
                for chunk in response.iter_content(2**16):
                    shown.update(file.write(chunk))
            except requests.RequestException:
                return False
    return True


def _request(session: requests.Session, url: str, start: int) -> requests.Response:
    headers = {"Accept-Encoding": "identity"}  # so that a range counts the file's own bytes
    if start:
        headers["Range"] = f"bytes={start}-"
    try:
        return session.get(url, headers=headers, stream=True, timeout=TIMEOUT)
    except requests.RequestException as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise InputError(
                "the server's certificate has expired or is not trusted; behind a proxy, "
                "name its authority's certificate in REQUESTS_CA_BUNDLE"
            ) from None
        offline = isinstance(error, requests.ConnectionError | requests.Timeout)
        raise InputError("no connection" if offline else str(error)) from None
