"""Reading the YAML files that users type.

Every scalar is read as text and converted by whoever knows its type. So an expert may be called
``no``, and ``1e-3`` is a number, whatever YAML 1.1 thinks.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from mdp_expert_selector.errors import InputError, unknown

MAX_BYTES = 16 * 2**20


class _TextLoader(yaml.CBaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise InputError(f"line {key.start_mark.line + 1}: {key.value!r} is given twice")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_BYTES // 2**20} MB")
        return str(yaml.reader.Reader(path.read_bytes()).buffer).removesuffix("\0")
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from None
    except yaml.YAMLError:
        raise InputError("this is not a text file in UTF-8; save it as UTF-8") from None


def read_yaml(path: Path) -> Any:
    """A file's content, as mappings, lists and strings."""
    return parse_yaml(read_text(path))


def parse_yaml(text: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(
            f"line {line} is not valid YAML: {error.problem}. Indent with spaces, not tabs, "
            "retype spaces pasted from a web page, remove ``` fences, start a title with #, "
            "quote a # that starts no comment, and put commas between the rows in [[...], [...]]"
        ) from None
    except yaml.YAMLError:
        raise InputError("this holds a control character") from None
    except RecursionError:
        raise InputError("the YAML is nested too deeply") from None


def mapping(value: Any) -> dict[str, Any]:
    """A mapping whose keys are the user's own. An empty entry is an empty mapping."""
    if not isinstance(value, dict) and value not in ("", None):
        raise InputError(f"expected lines of 'name: value', not {describe(value)}")
    return value or {}


def section(value: Any, keys: Collection[str], required: Collection[str] = ()) -> dict[str, Any]:
    """A mapping whose keys are ours, in any letter case."""
    found: dict[str, Any] = {}
    for typed, item in mapping(value).items():
        key = typed.lower().replace("-", "_").replace(" ", "_")
        if key not in keys:
            raise unknown("key", typed, keys)
        if key in found:
            raise InputError(f"{key!r} is given twice")
        found[key] = item
    for key in required:
        if key not in found:
            raise InputError(f"the key {key!r} is missing")
    return found


def number(value: Any) -> float:
    """A finite number, typed as 0.25, 2.5e-1, 25% or 1/4."""
    text = value.strip() if isinstance(value, str) else ""
    top, slash, bottom = text.removesuffix("%").partition("/")
    try:
        result = float(top) / (float(bottom) if slash else 1) / (100 if text[-1] == "%" else 1)
    except (ValueError, ZeroDivisionError):
        result = math.nan
    if not math.isfinite(result):
        hint = "; use a decimal point, and no separator of thousands" if "," in text else ""
        raise InputError(f"{describe(value)} is not a finite number{hint}")
    return result


def rows(value: Any) -> list[Any]:
    """The rows of a table, typed as a list or as a block of lines. Empty ones are skipped."""
    lines = value.splitlines() if isinstance(value, str) else value
    if not isinstance(lines, list):
        raise InputError(f"expected rows, not {describe(value)}")
    return [line for line in lines if not isinstance(line, str) or line.strip(" \t,;")]


def cells(value: Any) -> list[Any]:
    """The entries of a row, with commas between them or, as NumPy prints it, with spaces.

    Brackets around them are dropped. An index, as in `position[0]`, is part of its entry.
    """
    if isinstance(value, list) and len(value) == 1:
        value = value if isinstance(value[0], dict) else value[0]
    if isinstance(value, str):
        return re.findall(r"(?:[^\s,;()\[\]]|(?<=\w)\[-?\d+\])+", value)
    if not isinstance(value, list):
        raise InputError(f"expected a list, not {describe(value)}")
    return value


def describe(value: Any) -> str:
    """A short mention of a value, safe for one that is huge."""
    return repr(value[:40]) if isinstance(value, str) else f"a {type(value).__name__}"
