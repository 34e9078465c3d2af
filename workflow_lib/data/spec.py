"""A config's data sets and splits."""

import codecs
import re
import unicodedata
from collections import Counter
from itertools import chain
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from workflow_lib.core.settings import OneOrMany, Positive, Settings
from workflow_lib.data.resampling import Shares

ORIGINS = ("path", "url", "openml", "parent", "generator", "votes")
MISSING = ("", "?", "NA", "N/A", "n/a", "nan", "NaN", "NULL", "null", "#N/A", "<NA>", "<null>")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _name(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError("YAML reads yes, no, on, off, true and false as booleans: quote the name.")
    if isinstance(given, list | dict):
        raise ValueError(f"give one name or index, not {given!r}.")
    # Files are read with composed accents, and macOS may type them apart.
    return unicodedata.normalize("NFC", given) if isinstance(given, str) else given


Name = Annotated[str, BeforeValidator(_name)]
Column = Annotated[int | str, BeforeValidator(_name)]


class Reading(Settings):
    """How to read a file. What is left out is worked out from the file; see docs/data.md."""

    label: Column | None = None
    task: Literal["classification", "regression"] = "classification"
    drop: Annotated[list[Column], OneOrMany] = Field(default_factory=list)
    keep: Annotated[list[Column], OneOrMany] = Field(default_factory=list)
    categorical: Annotated[list[Column], OneOrMany] = Field(default_factory=list)
    group: Column | None = None
    classes: dict[Name, Annotated[list[Name], OneOrMany]] | None = None
    missing: Annotated[list[Name], OneOrMany] | None = None
    header: bool | None = None
    skip_lines: list[Positive] = Field(default_factory=list)
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None

    @staticmethod
    def of_recipe(recipe: dict[str, Any]) -> "Reading":
        """The reading keys of a located source."""
        return Reading(**{key: recipe[key] for key in Reading.model_fields if key in recipe})

    @property
    def markers(self) -> frozenset[str]:
        """The texts that mean "missing" in any column."""
        return frozenset(MISSING if self.missing is None else ["", *self.missing])

    @field_validator("classes", mode="before")
    @classmethod
    def _class_lists(cls, given: Any) -> Any:
        return {str(_name(own)): own for own in given} if isinstance(given, list) else given

    @field_validator("classes")
    @classmethod
    def _each_once(cls, given: dict[str, list[str]] | None) -> Any:
        for label, count in Counter(chain(*(given or {}).values())).items():
            if count > 1:
                raise ValueError(f"the label {label!r} is listed twice.")
        return given

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        separator = given and SEPARATOR_NAMES.get(given, given)
        if separator is not None and (len(separator) != 1 or separator in "\r\n\"'"):
            raise ValueError(f"give one character, or tab or space, not {given!r}.")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, given: str | None) -> str | None:
        try:
            "".encode(given or "utf-8")
        except (LookupError, UnicodeError):
            raise ValueError(f"unknown encoding {given!r}. Try utf-8, utf-16 or cp1252.") from None
        return given and codecs.lookup(given).name


class DatasetSpec(Reading):
    """Where a data set comes from, how to read it, and how to split it; see docs/data.md."""

    path: str | None = None
    url: str | None = None
    sha256: str | None = None
    openml: Positive | None = None
    parent: str | None = Field(default=None, alias="from")
    generator: str | None = None
    votes: str | list[str] | None = None
    train_votes: str | list[str] | None = None
    test_votes: str | list[str] | None = None
    rows: Positive | None = None
    credit: str | None = None
    splits: Positive | None = None
    shares: Shares | None = None
    sample: Positive | None = None

    @property
    def vote_files(self) -> list[dict[str, str]]:
        """Each fold's files, under "votes" and perhaps "train" and "test"."""
        given = {"votes": self.votes, "train": self.train_votes, "test": self.test_votes}
        lists = {part: [own] if isinstance(own, str) else own for part, own in given.items() if own}
        if len(set(map(len, lists.values()))) > 1:
            raise ValueError("votes, train_votes and test_votes need one file for each fold.")
        return [dict(zip(lists, fold, strict=True)) for fold in zip(*lists.values(), strict=True)]

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not re.match(r"https?://[^/]", url, re.IGNORECASE):
            raise ValueError(f"{url!r} must start with https:// or http://. For a file, use path.")
        return url

    @field_validator("sha256")
    @classmethod
    def _hex_digest(cls, digest: str | None) -> str | None:
        if digest is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", digest):
            raise ValueError("give the 64 hexadecimal digits that `sha256sum FILE` prints.")
        return digest and digest.lower()

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        given = [key.replace("parent", "from") for key in ORIGINS if getattr(self, key)]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} each say where the data is. Keep one.")
        if self.sha256 and not (self.url or self.path):
            raise ValueError("sha256 goes with url or path.")
        if (self.train_votes or self.test_votes) and not self.votes:
            raise ValueError("train_votes and test_votes go with votes.")
        folds = len(self.vote_files)
        if (self.test_votes or folds > 1) and self.splits not in (None, folds):
            raise ValueError("each file of votes fixes one split here: remove splits.")
        if self.test_votes and (self.shares or self.sample or self.group):
            raise ValueError("test_votes fixes one split: remove shares, sample and group.")
        if self.task == "regression" and (self.classes or self.votes):
            raise ValueError("classes and votes are for classification: remove them, or task.")
        return self
