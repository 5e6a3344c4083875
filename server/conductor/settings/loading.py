"""Where settings come from. A flag overrides the environment, which overrides the file."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_origin

from pydantic.alias_generators import to_camel
from pydantic.fields import FieldInfo

from conductor.errors import Invalid
from conductor.json_files import read_json
from conductor.landmarks import DEFAULT_DATA_DIR
from conductor.paths import DataDir, absolute
from conductor.settings.mistakes import validated
from conductor.settings.table import Settings
from conductor.settings.values import Directory, Table

_SHORT_VARIABLES = {
    "_AGENTS_": "_AGENT_",
    "_CA_DIRECTORY": "_CA",
    "REACH_MODE": "REACH",
    "REACH_STUN_SERVER": "REACH_STUN",
    "_K_BPS": "_KBPS",
    "_ENABLED": "",
    "_PER_MINUTE": "",
    "SWITCHYARD_ALLOWED_": "SWITCHYARD_",
}


class Setting(NamedTuple):
    key: tuple[str, ...]
    variable: str
    field: FieldInfo


def all_settings(table: type[Table] = Settings, above: tuple[str, ...] = ()) -> Iterator[Setting]:
    for name, field in table.model_fields.items():
        if isinstance(field.default, Table):
            yield from all_settings(type(field.default), (*above, name))
        else:
            path = (*above, name)
            variable = "_".join(("conductor", *path)).upper()
            for usual, short in _SHORT_VARIABLES.items():
                variable = variable.replace(usual, short)
            yield Setting(tuple(map(to_camel, path)), variable, field)


def load(config: Path | None, flags: Mapping[str, Any], environ: Mapping[str, str]) -> Settings:
    """`flags` has dotted keys. With no `config`, the data directory's own file is read."""
    overrides = [
        (setting.key, _from_text(setting, text), setting.variable)
        for setting in all_settings()
        if (text := environ.get(setting.variable, "").strip())
    ]
    overrides += [
        (tuple(key.split(".")), value, "the command line") for key, value in flags.items()
    ]

    config = config or _default_config(flags, environ)
    values = read_json(config) if config else {}
    sources = {}
    for key, value, source in overrides:
        table = values
        for name in key[:-1]:
            table = _inner(table, name)
        if isinstance(table, dict):  # if not, validation is about to say so
            table[key[-1]], sources[key] = value, source
    if "workbenchToken" in values:
        values.pop("adminToken", None)
    loaded = validated(Settings, values, str(config), sources)
    loaded._source = config
    return loaded


def data_dir_of(config: Path | None, flag: str | None, environ: Mapping[str, str]) -> Path:
    """The one that `load` would give, whatever is wrong with the other settings."""
    if named := flag or environ.get("CONDUCTOR_DATA_DIR", "").strip():
        return absolute(named)
    config = config or _default_config({}, environ)
    values = {
        key: v for key, v in (read_json(config) if config else {}).items() if key == "dataDir"
    }
    return validated(Settings, values, str(config)).data_dir


def _inner(table: Any, name: str) -> Any:
    if not isinstance(table, dict):
        return table
    if isinstance(table.get(name), bool):  # as in "acme": true
        table[name] = {"enabled": table[name]}
    return table.setdefault(name, {})


def _default_config(flags: Mapping[str, str], environ: Mapping[str, str]) -> Path | None:
    if named := environ.get("CONDUCTOR_CONFIG"):
        return absolute(named)
    data_dir = flags.get("dataDir") or environ.get("CONDUCTOR_DATA_DIR") or DEFAULT_DATA_DIR
    config = DataDir(absolute(data_dir)).config
    return config if os.path.isfile(config) else None  # noqa: PTH113 (Path.is_file may raise)


def _from_text(setting: Setting, text: str) -> object:
    """A list is JSON, or items between commas; directories may have colons between them too."""
    if get_origin(setting.field.annotation) is not list:
        return text
    if not text.startswith("["):
        separators = "[,:]" if setting.field.annotation == list[Directory] else ","
        return [item.strip() for item in re.split(separators, text) if item.strip()]
    try:
        return json.loads(text)
    except ValueError as error:
        raise Invalid("bad_setting", f"{setting.variable} is not valid JSON: {error}.") from None
