"""Reading a config as its author meant it.

YAML's usual rules turn the class `no` into False, the name `1.10` into 1.1 and `010` into 8, and
let a repeated key silently replace the first. Here a value is a number only if it prints back as
written. All else stays text, and the schema converts it where it wants a number or a truth value.
Under `params`, which no schema describes, numbers and truth values are read as such.
"""

import codecs
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from workflow_lib.core.errors import UserError

# UTF-32 first: its mark begins with that of UTF-16.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?\.inf", re.ASCII)
TAG = "tag:yaml.org,2002:"
PLAIN_TAGS = {"str", "int", "float", "bool", "null", "timestamp", "value", "merge", "map", "seq"}


def read_config(path: Path) -> dict[str, Any]:
    """The keys of a YAML or JSON file."""
    try:
        text = _decode(path.read_bytes())
        config = _parse(text)
    except OSError as error:
        raise UserError(f"cannot read the config file {path}: {error.strerror}.") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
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
        try:
            config[key] = _parse(text)
        except UserError as error:
            raise UserError(f"--config {key}: {error}") from None
    return config


def _decode(content: bytes) -> str:
    encoding = next((name for mark, name in MARKS.items() if content.startswith(mark)), None)
    if encoding is None and 0 in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        return content.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        # A config is too short to tell one code page from another, and a guess would alter names.
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def _parse(text: str) -> Any:
    with suppress(json.JSONDecodeError):  # Unlike YAML, JSON may be indented with tabs.
        if text.lstrip().startswith("{"):
            return json.loads(text, object_pairs_hook=_distinct)
    text = re.sub(r"[ \t]+(?=\r?$)", "", text, flags=re.MULTILINE)
    # Text pasted from a web page has no-break spaces, which YAML would take as part of a name.
    text = re.sub(r"^[ \xa0-]+|:\xa0", lambda gap: gap[0].replace("\xa0", " "), text, flags=re.M)
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
        return None if root is None else _value(root, typed=False)
    except yaml.MarkedYAMLError as error:
        raise UserError(_explain(error, text)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UserError(f"line {line} holds a control character. Remove it.") from None
    except RecursionError:
        raise UserError("an alias refers to the value that it is part of.") from None


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    for key in keys:
        if keys.count(key) > 1:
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
            own[key.value] = _value(value, typed or key.value == "params")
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
