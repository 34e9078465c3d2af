"""Fetching files into the cache. A file is there whole and verified, or not at all."""

import hashlib
import http.client
import json
import os
import sys
import urllib.error
import urllib.parse
import urllib.request
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workflow_lib.core.cache import cache_root, writable_cache
from workflow_lib.core.errors import UserError
from workflow_lib.data.limits import check_bytes

OPENML = "https://www.openml.org"
TIMEOUT = 30


class DownloadError(UserError):
    """The file could not be had. The message says why, and the caller says what to do."""


@dataclass(frozen=True)
class OpenmlFile:
    """A downloaded data set, with its label and the columns that OpenML says to leave out."""

    path: Path
    label: str | None
    ignored: list[str]
    credit: str


def fetch(url: str, checksum: str | None, algorithm: str = "sha256") -> Path:
    """The cached file with this checksum, downloaded if need be."""
    name = checksum or "url-" + hashlib.sha256(url.encode()).hexdigest()
    cached = cache_root() / "downloads" / name
    if cached.is_file() and checksum in (None, _digest(cached, algorithm)):
        return cached
    return _store(name, _chunks(url), checksum, algorithm, url)


def fetch_openml(number: int) -> OpenmlFile:
    """The data set with this id, checked against the MD5 in its description."""
    base = (os.environ.get("ENSPRUNE_OPENML_URL") or OPENML).rstrip("/")
    name = f"openml-{number}-{hashlib.sha256(base.encode()).hexdigest()[:8]}.json"
    cached = cache_root() / "downloads" / name
    known = _description(cached.read_bytes()) if cached.is_file() else None
    url = f"{base}/api/v1/json/data/{number}"
    answer = b"" if known else b"".join(_chunks(url))
    facts = known or _description(answer)
    if facts is None:
        raise DownloadError(f"{url} gave no description of a data set")
    path = fetch(facts["url"], facts["md5_checksum"], "md5")
    if not known:
        _store(name, iter([answer]), None, "md5", url)
    ignored = _names(facts.get("row_id_attribute")) + _names(facts.get("ignore_attribute"))
    credit = f"OpenML data set {number} ({facts.get('name', 'unnamed')})"
    return OpenmlFile(path, facts.get("default_target_attribute"), ignored, credit)


def _description(answer: bytes) -> dict[str, Any] | None:
    try:
        facts = json.loads(answer)["data_set_description"]
        # The checksum becomes a file's name, so it must be nothing but a checksum.
        facts["md5_checksum"] = bytes.fromhex(facts["md5_checksum"]).hex()
        return dict(facts) if facts["md5_checksum"] and isinstance(facts["url"], str) else None
    except (ValueError, KeyError, TypeError):
        return None


def _names(given: str | list[str] | None) -> list[str]:
    """OpenML gives one name, a list, or names with commas between them."""
    entries = [given] if isinstance(given, str) else given or []
    return [name.strip(' "') for entry in entries for name in entry.split(",") if name.strip()]


def _digest(path: Path, algorithm: str) -> str:
    with path.open("rb") as stream:
        hashed = hashlib.file_digest(stream, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return hashed.hexdigest()


def _store(
    name: str, chunks: Iterator[bytes], checksum: str | None, algorithm: str, url: str
) -> Path:
    target = writable_cache("downloads") / name
    scratch = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with scratch.open("wb") as file:
            file.writelines(chunks)
        if checksum and (found := _digest(scratch, algorithm)) != checksum:
            raise DownloadError(
                f"{url} has the wrong checksum: its {algorithm} is {found}, not {checksum}"
            )
        os.replace(scratch, target)
    except OSError as error:
        raise DownloadError(f"{url} cannot be saved in the cache ({error})") from None
    finally:
        scratch.unlink(missing_ok=True)
    return target


def _chunks(url: str) -> Iterator[bytes]:
    if os.environ.get("ENSPRUNE_OFFLINE", "0") not in ("", "0"):
        raise DownloadError(f"{url} was not tried, because ENSPRUNE_OFFLINE is set")
    if not url.lower().startswith(("http://", "https://")):
        raise DownloadError(f"{url} is no web address")
    print(f"Downloading {url}", file=sys.stderr)
    address = urllib.parse.quote(url, safe="%/:?#[]@!$&'()*+,;=")
    try:
        request = urllib.request.Request(address, headers={"User-Agent": "ensprune"})
        with urllib.request.urlopen(request, timeout=TIMEOUT) as response:
            check_bytes(response.length or 0)
            size = 0
            while chunk := response.read(2**20):
                size += len(chunk)
                check_bytes(size)
                yield chunk
            if response.length:  # What was promised and did not come.
                raise http.client.IncompleteRead(b"")
    except UserError as error:
        raise DownloadError(f"{url}: {str(error).rstrip('.')}") from None
    except urllib.error.HTTPError as error:
        error.close()
        meaning = "no such data set" if error.code == 412 else error.reason
        raise DownloadError(f"{url} answered {error.code} ({meaning})") from None
    except (http.client.IncompleteRead, ConnectionError):
        raise DownloadError(f"the connection to {url} was cut before the file's end") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise DownloadError(
            f"{url} cannot be reached ({getattr(error, 'reason', error)})"
        ) from None
