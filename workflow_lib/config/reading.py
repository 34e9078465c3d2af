"""Reading a config as its author meant it.

YAML's usual rules turn the class `no` into False, the name `1.10` into 1.1 and `010` into 8, and
let a repeated key silently replace the first. Here a value is a number only if it prints back as
written. All else stays text, and the schema converts it where it wants a number or a truth value.
Under `params` and `sweep`, which no schema describes, numbers and truth values are read as such.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import yaml

from workflow_lib.core.errors import UserError, about
from workflow_lib.data.unpacking import encoding_of

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 1_000_000, 50, 100_000
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?\.inf", re.ASCII)
TAG = "tag:yaml.org,2002:"
PLAIN_TAGS = {"str", "int", "float", "bool", "null", "timestamp", "value", "merge", "map", "seq"}


def read_config(path: Path) -> dict[str, Any]:
    """The keys of a YAML or JSON file."""
    try:
        with path.open("rb") as file, about(path):
            if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise UserError(f"it is larger than the limit of {MAX_BYTES:,} bytes.")
            config = _parse(content.decode(encoding_of(content)).removeprefix("\ufeff"))
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "it is not text")
        raise UserError(f"cannot read the config file {path}: {reason}.") from None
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
    try:
        with suppress(json.JSONDecodeError):  # Unlike YAML, JSON may be indented with tabs.
            if text.lstrip().startswith("{"):
                return _within_limits(json.loads(text, object_pairs_hook=_distinct))
        # YAML allows no tab at a line's end, and takes a no-break space for part of a name.
        text = "\n".join(line.rstrip(" \t") for line in re.split("\r\n?|\n", text))
        text = re.sub(r"(?m)^[ \xa0-]+|:\xa0", lambda gap: gap[0].replace("\xa0", " "), text)
        root = yaml.compose(text, Loader=yaml.SafeLoader)
        return root and _value(_within_limits(root), typed=False)
    except yaml.MarkedYAMLError as error:
        raise UserError(_explain(error, text)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UserError(f"line {line} holds a control character. Remove it.") from None
    except RecursionError:
        raise UserError(
            f"it nests deeper than the limit of {MAX_DEPTH} levels, or an alias refers to itself."
        ) from None


def _within_limits(root: Any) -> Any:
    """Count level by level, so that aliases are never spelled out beyond the limit."""
    level, count = [root], 0
    for _ in range(MAX_DEPTH + 1):
        parts = chain.from_iterable(map(_children, level))
        level = list(islice(parts, MAX_VALUES + 1))
        if (count := count + len(level)) > MAX_VALUES:
            raise UserError(f"with its aliases, it exceeds the limit of {MAX_VALUES:,} values.")
    if level:
        raise RecursionError
    return root


def _children(value: Any) -> Iterable[Any]:
    if isinstance(value, yaml.MappingNode):
        return (own for _, own in value.value)
    value = value.value if isinstance(value, yaml.Node) else value
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise UserError(f"the key {key!r} is given twice. Remove or rename one.")
    return dict(pairs)


def _explain(error: yaml.MarkedYAMLError, text: str) -> str:
    mark, context = error.problem_mark, error.context_mark
    place = f"line {mark.line + 1}" if mark else "it"
    if mark and text[mark.index : mark.index + 1] == "\t":
        return f"{place} holds a tab, which YAML does not allow there. Use spaces."
    if "double-quoted" in (error.context or "") and "escape" in (error.problem or ""):
        return f"{place}: a backslash is special in double quotes. Use single quotes, or /."
    begun = f" ({error.context} from line {context.line + 1})" if context else ""
    return f"{place} is not valid YAML: {error.problem}{begun}. Check indents, quotes and brackets."


def _value(node: yaml.Node, typed: bool) -> Any:
    if node.tag.removeprefix(TAG) not in PLAIN_TAGS:
        raise UserError(f"line {node.start_mark.line + 1}: the tag {node.tag} is not supported.")
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, typed)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, typed) for item in node.value]
    if isinstance(node, yaml.ScalarNode) and node.style is None:
        return None if node.tag == f"{TAG}null" else _scalar(node.value, typed)
    return node.value


def _mapping(node: yaml.MappingNode, typed: bool) -> dict[str, Any]:
    inherited: dict[str, Any] = {}
    own, lines = {}, dict[str, int]()
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise UserError(f"line {line}: a key must be a name.")
        if key.tag == f"{TAG}merge":
            for base in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(base, yaml.MappingNode):
                    raise UserError(f"line {line}: `<<` takes keys and values.")
                inherited = _mapping(base, typed) | inherited
        elif key.value in lines:
            raise UserError(
                f"line {line} repeats the key {key.value!r} of line {lines[key.value]}. "
                "Remove or rename one."
            )
        else:
            lines[key.value] = line
            own[key.value] = _value(value, typed or key.value in ("params", "sweep"))
    return inherited | own


def _scalar(text: str, typed: bool) -> Any:
    if typed and text.lower() in TRUTHS:
        return TRUTHS[text.lower()]
    if NUMBER.fullmatch(text):
        for kind in (int, float):
            with suppress(ValueError):
                number = kind(text.replace(".inf", "inf"))
                return number if typed or str(number) == text else text
    return text
