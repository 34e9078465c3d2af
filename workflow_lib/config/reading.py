"""Reading a config as its author meant it.

YAML's usual rules turn the class `no` into False, the name `1.10` into 1.1 and `010` into 8, and
let a repeated key silently replace the first. Here a value is a number only if it prints back as
written. All else stays text, and the schema converts it where it wants a number or a truth value.
Under `params` and `sweep`, which no schema describes, numbers and truth values are read as such.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from workflow_lib.core.errors import UserError, about
from workflow_lib.data.unpacking import encoding_of

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 250_000, 50, 100_000
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?\.inf", re.ASCII)
NO_TEXT = "it is not text, or holds control characters. Save it as UTF-8."
TAG = "tag:yaml.org,2002:"
PLAIN_TAGS = {"str", "int", "float", "bool", "null", "timestamp", "value", "merge", "map", "seq"}


def read_config(path: Path) -> dict[str, Any]:
    """The keys of a YAML or JSON file."""
    try:
        with path.open("rb") as file, about(path):
            if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise UserError(f"it is larger than the limit of {MAX_BYTES:,} bytes.")
            if (encoding := encoding_of(content)) is None:
                raise UserError(NO_TEXT)
            config = _parse(content.decode(encoding).removeprefix("\ufeff"))
    except UnicodeError:
        raise UserError(f"{path}: {NO_TEXT}") from None
    except OSError as error:
        raise UserError(f"cannot read the config file {path}: {error.strerror}.") from None
    if config is None:
        raise UserError(f"{path} is empty. `ensprune init` writes a config to start from.")
    if not isinstance(config, dict):
        raise UserError(f"{path} must hold lines of the form `key: value`, as in `splits: 10`.")
    return config


def read_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """The keys of `--config key=value ...`. Each value is YAML."""
    config = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not re.fullmatch(r"[A-Za-z_][\w-]+", key):
            raise UserError(f"--config {assignment}: write key=value, as in --config splits=10.")
        with about(f"--config {key}"):
            config[key] = _parse(text)
    return config


def _parse(text: str) -> Any:
    text = "\n".join(line.rstrip(" \t") for line in re.split("\r\n?|\n", text))
    # JSON is YAML, but for its tabs. YAML takes a no-break space for part of a name.
    is_json = re.match(r'\s*\{\s*"', text) is not None
    gaps = r"\t" if is_json else r"(?m)^[ \xa0-]+|:\xa0"
    text = re.sub(gaps, lambda gap: re.sub(r"\s", " ", gap[0]), text)
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
        return root and _value(root, is_json, 0, count(1))
    except yaml.MarkedYAMLError as error:
        raise UserError(_explain(error, text)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UserError(f"line {line} holds a control character. Remove it.") from None
    except RecursionError:
        deep = f"it nests deeper than the limit of {MAX_DEPTH} levels"
        raise UserError(f"{deep}, or an alias refers to the value that it is in.") from None


def _explain(error: yaml.MarkedYAMLError, text: str) -> str:
    mark, context = error.problem_mark, error.context_mark
    place = f"line {mark.line + 1}" if mark else "it"
    if mark and text[mark.index : mark.index + 1] == "\t":
        return f"{place} holds a tab, which YAML does not allow there. Use spaces."
    if "double-quoted" in (error.context or "") and "escape" in (error.problem or ""):
        return f"{place}: a backslash is special in double quotes. Use single quotes, or /."
    begun = f" ({error.context} from line {context.line + 1})" if context else ""
    return f"{place} is not valid YAML: {error.problem}{begun}. Check indents, quotes and brackets."


def _value(node: yaml.Node, typed: bool, depth: int, counter: Iterator[int]) -> Any:
    if node.tag.removeprefix(TAG) not in PLAIN_TAGS:
        raise UserError(f"line {node.start_mark.line + 1}: the tag {node.tag} is not supported.")
    if next(counter) > MAX_VALUES:
        raise UserError(f"with its aliases, it exceeds the limit of {MAX_VALUES:,} values.")
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, typed, depth + 1, counter) for item in node.value]
    if isinstance(node, yaml.ScalarNode) and node.style is None:
        return None if node.tag == f"{TAG}null" else _scalar(node.value, typed)
    if isinstance(node, yaml.ScalarNode):  # JSON writes a rare character as two escapes.
        return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    mapping, lines = dict[str, Any](), dict[str, int]()
    for key, item in node.value:
        line = key.start_mark.line + 1
        if not isinstance(name := key.value, str):
            raise UserError(f"line {line}: a key must be a name.")
        value = _value(item, typed or name in ("params", "sweep"), depth + 1, counter)
        if key.tag == f"{TAG}merge":
            for base in value if isinstance(value, list) else [value]:
                if not isinstance(base, dict):
                    raise UserError(f"line {line}: `<<` takes keys and values.")
                mapping = base | mapping
        elif name in lines:
            raise UserError(f"line {line} repeats the key {name!r} of line {lines[name]}.")
        else:
            mapping[name], lines[name] = value, line
    return mapping


def _scalar(text: str, typed: bool) -> Any:
    if typed and text.lower() in TRUTHS:
        return TRUTHS[text.lower()]
    if NUMBER.fullmatch(text):
        for kind in (int, float):
            with suppress(ValueError):
                number = kind(text.replace(".inf", "inf"))
                return number if typed or str(number) == text else text
    return text
