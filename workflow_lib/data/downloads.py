"""Fetching files into the cache. A file is there whole and verified, or not at all."""

import hashlib
import http.client
import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from workflow_lib.core.cache import cache_root, writable_cache
from workflow_lib.data import limits

OPENML = "https://www.openml.org"
RETRIES = 3
OPENML_CODES = {"107": "OpenML is overloaded", "111": "no such data set", "112": "no access"}


class DownloadError(Exception):
    """The file cannot be had. It is no ValueError, because pooch tries again after those."""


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
    except (ValueError, OSError) as error:
        wrong = re.search(r"expected (?:\w+:)?(\w+) but got (\w+)", str(error))
        fault = wrong and f"has the wrong checksum: its {algorithm} is {wrong[2]}, not {wrong[1]}"
        raise DownloadError(f"{url} {fault or error}") from None


def _download(url: str, target: str, _: object) -> None:
    if os.environ.get("ENSPRUNE_OFFLINE", "0") not in ("", "0"):
        raise DownloadError(f"{url} was not tried, because ENSPRUNE_OFFLINE is set")
    if not url.lower().startswith(("http://", "https://")):
        raise DownloadError(f"{url} is no web address")
    print(f"Downloading {url}", file=sys.stderr)
    request = Request(quote(url, safe="%/:?#[]@!$&'()*+,;="), headers={"User-Agent": "ensprune"})
    try:
        with urlopen(request, timeout=30) as response, open(target, "wb") as file:
            while file.tell() + (response.length or 0) <= limits.MAX_BYTES:
                if not file.write(response.read(2**20)):
                    if response.length:  # What was promised and did not come.
                        raise ConnectionError
                    return
        raise DownloadError(f"{url} is larger than the limit of {limits.MAX_BYTES / 2**30:g} GiB")
    except HTTPError as error:
        with error:  # OpenML answers 412 to any failure, and gives its own code in the body.
            own = re.search(r"code\W+(\d+)", error.read(2000).decode("latin-1"))
        code = own[1] if own and error.code == 412 else ""
        fault = f"answered {error.code} ({OPENML_CODES.get(code, error.reason)})"
        if code == "107" or error.code in (408, 429, 500, 502, 503, 504):
            raise ValueError(fault) from None
        raise DownloadError(f"{url} {fault}") from None
    except (http.client.IncompleteRead, ConnectionError, TimeoutError):
        raise ValueError("was cut off before its end") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        raise DownloadError(f"{url} cannot be reached or saved ({reason})") from None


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
