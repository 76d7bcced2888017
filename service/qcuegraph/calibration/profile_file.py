"""Writes one model's profile to a TOML file, and keeps whatever else the file holds."""

import hashlib
import os
import re
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import TypeAdapter

from qcuegraph.errors import BadSetting, InvalidRequest
from qcuegraph.views.profiles import MAX_MODEL_NAME_CHARACTERS, Profile, Profiles

MAX_NAME_CHARACTERS = 60  # of the model's name, that its profile's name repeats
HASH_CHARACTERS = 6


def for_only(model: str, profile: Profile) -> Profile:
    """The profile, under a name of its own and with a pattern that matches this model and no other.

    The name ends in a hash, since "a/b" and "a-b" are two models, and a shipped profile's name would overlay that one.
    """
    as_matched = model[:MAX_MODEL_NAME_CHARACTERS].lower()
    readable = re.findall(r"[a-z0-9]+", as_matched[-MAX_NAME_CHARACTERS:])
    digest = hashlib.sha256(as_matched.encode()).hexdigest()[:HASH_CHARACTERS]
    return replace(profile, name="-".join([*readable, digest]), models=re.compile(f"^{re.escape(as_matched)}$"))


def require_writable(path: Path) -> None:
    """Raises InvalidRequest where a profile could not be added to `path`, so that no calls are spent in vain."""
    folder = path.resolve().parent
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InvalidRequest(f"--out: {folder} is not a folder that can be written to.")
    if not path.exists():
        return
    try:
        if path.is_file():
            Profiles(path)
            return
    except BadSetting:
        pass
    raise InvalidRequest(f"--out: {path} exists, and is not a valid file of profiles. Mend it, or name another file.")


def write_profile(profile: Profile, path: Path) -> None:
    """Adds the profile to the file, or updates the one of its name."""
    path = path.resolve()
    text = _with_profile(path.read_text("utf-8-sig") if path.exists() else "", profile)
    draft = path.with_name(f".{path.name}.{os.getpid()}")  # so that a full disk leaves the old file whole
    try:
        draft.write_text(text, "utf-8")
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _with_profile(text: str, profile: Profile) -> str:
    table = _as_table(profile)
    document = tomlkit.parse(text)
    if (earlier := document.get(profile.name)) is not None:
        # Key by key, since the comments that follow a table belong to it, and would go with it.
        for key in set(earlier) - set(table):
            del earlier[key]
        earlier.update(table)
        return tomlkit.dumps(document)

    # The first pattern that matches a model is taken, so the new profile goes ahead of any broader one.
    new_text = tomlkit.dumps({profile.name: table})
    joined = f"{new_text}\n{text}" if text else new_text
    if tomllib.loads(joined) == tomllib.loads(new_text) | tomllib.loads(text):
        return joined
    # Keys above the file's first table, such as claude.font_px = 9, would have become part of the new one.
    return f"{new_text}\n{tomlkit.dumps(tomllib.loads(text))}"


def _as_table(profile: Profile) -> dict[str, Any]:
    table: dict[str, Any] = {"models": None}  # first, for whoever opens the file
    table |= TypeAdapter(Profile).dump_python(profile, mode="json", exclude={"name"}, exclude_defaults=True)
    for key, value in table.items():
        if isinstance(value, dict):
            table[key] = tomlkit.inline_table()
            table[key].update(value)
    return table
