"""Fetching files into the cache. A file is there whole and verified, or not at all."""

import hashlib
import io
import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workflow_lib.core.cache import cache_root, writable_cache
from workflow_lib.data import limits

if TYPE_CHECKING:
    from requests import Response

OPENML = "https://www.openml.org"
RETRIES = 3
BUSY = (408, 429, 500, 502, 503, 504)
HEADERS = {"User-Agent": "ensprune", "Accept-Encoding": "identity"}
OPENML_CODES = {"107": "OpenML is overloaded", "111": "no such data set", "112": "no access"}


class DownloadError(Exception):
    """The file cannot be had. It is no ValueError, because pooch tries again after those."""


class LimitedFile(io.BufferedWriter):
    """Stops a download that grows past the limit, whatever size the server announced."""

    def write(self, chunk: Any) -> int:
        _check_size(self.tell() + len(chunk))
        return super().write(chunk)


def fetch(url: str, checksum: str | None, algorithm: str = "sha256", name: str = "") -> Path:
    """The cached file with this checksum, downloaded if need be."""
    import pooch  # Slow to import, and seldom needed.

    pooch.get_logger().setLevel("WARNING")
    name = name or checksum or "url-" + hashlib.sha256(url.encode()).hexdigest()
    folder = cache_root() / "downloads"
    folder = folder if (folder / name).is_file() else writable_cache("downloads")
    registry = {name: checksum and f"{algorithm}:{checksum}"}
    try:
        cache = pooch.Pooch(folder, "", registry, {name: url}, retry_if_failed=RETRIES)
        return Path(cache.fetch(name, downloader=_download))
    except (DownloadError, ValueError, OSError) as error:
        wrong = re.search(r"expected (?:\w+:)?(\w+) but got (\w+)", str(error))
        fault = wrong and f"has the wrong checksum: its {algorithm} is {wrong[2]}, not {wrong[1]}"
        raise DownloadError(f"{url} {fault or error}") from None


def _download(url: str, target: str, cache: Any) -> None:
    """pooch's downloader, behind the offline switch and the limit on size."""
    import pooch
    import requests

    if os.environ.get("ENSPRUNE_OFFLINE", "0") not in ("", "0"):
        raise DownloadError("was not tried, because ENSPRUNE_OFFLINE is set")
    if not url.lower().startswith(("http://", "https://")):
        raise DownloadError("is no web address")
    print(f"Downloading {url}", file=sys.stderr)
    download = pooch.HTTPDownloader(
        chunk_size=2**20, timeout=30, headers=HEADERS, hooks={"response": _check_answer}
    )
    try:
        with LimitedFile(io.FileIO(target, "w")) as file:
            download(url, file, cache)
    except (requests.exceptions.ChunkedEncodingError, requests.ReadTimeout):
        raise ValueError("was cut off before its end") from None
    except requests.ConnectionError as error:
        if reason := getattr(error.args[0], "reason", None):  # No connection was made.
            raise DownloadError(f"cannot be reached ({reason})") from None
        raise ValueError("was cut off before its end") from None
    except OSError as error:
        raise DownloadError(f"cannot be reached or saved ({error})") from None


def _check_answer(response: "Response", **_: object) -> None:
    """Judge an answer by its head, before its body is read."""
    if response.is_redirect:
        response.close()  # Its body would be read whole, past any limit.
        return
    if not response.ok:
        with response:
            raise _refusal(response)
    announced = response.headers.get("Content-Length", "")
    _check_size(int(announced) if announced.isdecimal() else 0)
    # A checksum is of the file as it is served, so a packed one must stay packed.
    response.raw.headers.discard("Content-Encoding")


def _refusal(response: "Response") -> Exception:
    """A ValueError if the server is only busy, so that pooch tries again."""
    # OpenML answers 412 to any failure, and gives its own code in the body.
    own = re.search(rb"code\W+(\d+)", next(response.iter_content(2000), b""))
    code = own[1].decode() if own and response.status_code == 412 else ""
    fault = f"answered {response.status_code} ({OPENML_CODES.get(code, response.reason)})"
    is_busy = code == "107" or response.status_code in BUSY
    return ValueError(fault) if is_busy else DownloadError(fault)


def _check_size(size: int) -> None:
    if size > limits.MAX_BYTES:
        raise DownloadError(f"is larger than the limit of {limits.MAX_BYTES / 2**30:g} GiB")


def fetch_openml(number: int) -> tuple[Path, list[str], list[str], str]:
    """The file, checked against its description's MD5, its targets, the columns that OpenML says
    to leave out, and its credit."""
    base = (os.environ.get("ENSPRUNE_OPENML_URL") or OPENML).rstrip("/")
    name = f"openml-{number}-{hashlib.sha256(base.encode()).hexdigest()[:8]}.json"
    description = fetch(url := f"{base}/api/v1/json/data/{number}", None, name=name)
    try:
        facts = json.loads(description.read_bytes())["data_set_description"]
        # The checksum becomes a file's name, so it must be nothing but a checksum.
        checksum = bytes.fromhex(facts["md5_checksum"]).hex().zfill(32)
        path = fetch(str(facts["url"]), checksum, "md5")
    except (DownloadError, ValueError, KeyError, TypeError, RecursionError) as error:
        with suppress(OSError):
            description.unlink()
        fault = error if isinstance(error, DownloadError) else f"{url} gave no description"
        raise DownloadError(fault) from None
    credit = f"OpenML data set {number} ({facts.get('name', 'unnamed')})"
    if (status := facts.get("status", "active")) != "active":
        print(f"Warning: {credit} is {status}, so it may have known faults.", file=sys.stderr)
    ignored = _names(facts.get("row_id_attribute")) + _names(facts.get("ignore_attribute"))
    return path, _names(facts.get("default_target_attribute")), ignored, credit


def _names(given: str | list[str] | None) -> list[str]:
    """OpenML gives one name, a list, or names with commas between them."""
    entries = [given] if isinstance(given, str) else given or []
    return [name.strip(' "') for entry in entries for name in entry.split(",") if name.strip()]
