"""Sizes such as 500kB, as `--max-bytes` takes them."""

import argparse
import re

import humanfriendly

# humanfriendly goes by a unit's first letter, and would take "kbit" for kilobytes.
UNIT_OF_BYTES = re.compile(r"[\d.]+ *([kmg]i?b?|b|(kilo|mega|giga|kibi|mebi|gibi)?bytes?)?")


def byte_sizes(text: str) -> list[int]:
    """One size, or several with commas between them."""
    parts = [part.strip().lower() for part in text.split(",")]
    if len(parts) > 1 and any(re.fullmatch(r"\d{1,3}", part) for part in parts):
        raise argparse.ArgumentTypeError(
            f"{text!r} may be one number or several. Write one as 4096 or 1.5kB, and several as "
            "500B,4kB"
        )
    try:
        if all(map(UNIT_OF_BYTES.fullmatch, parts)):
            # To humanfriendly, only "KiB" is 1,024, and "Ki" is 1,000.
            return [humanfriendly.parse_size(re.sub("i$", "ib", part)) for part in parts]
    except humanfriendly.InvalidSize:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is no size such as 80000, 500kB or 1.5MiB")
