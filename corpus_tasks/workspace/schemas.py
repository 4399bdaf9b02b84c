"""JSON Schemas for the files that users edit or query, so that editors complete and check them.

pydantic describes the fields. What the validators add is invisible to it, and is stated here:
unknown keys are refused, keys that start with `_` are comments, and a time may be "9:20".
"""

import json
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from corpus_tasks.engine.files import write_atomically
from corpus_tasks.model.catalog import Catalog, ClipEntry, Entry
from corpus_tasks.model.reading import Handwritten
from corpus_tasks.model.rules import Rules
from corpus_tasks.model.settings import SubjectSettings
from corpus_tasks.subjects.kinds import BUILT_IN, subject_class
from corpus_tasks.workspace.settings import Settings

_TIME = r"^\s*((\d+:)?\d+:[0-5]\d|\d+)(\.\d+)?\s*$"
_COMMENT = {"type": ["string", "array"], "items": {"type": "string"}}
# Behind a validator of ours, pydantic leaves a bound under its own name.
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum"}


class _OwnSubject(SubjectSettings):
    """A subject of your own, which may have further keys."""

    kind: str = Field(pattern=":", description='Its class, as in "module:Class".')


def _settings_model() -> type[BaseModel]:
    """Return the settings' model with the keys of each kind, of which a validator picks one."""
    kinds: list[Any] = [*(subject_class(kind).Settings for kind in BUILT_IN), _OwnSubject]
    return create_model("Settings", __base__=Settings, subject=(reduce(or_, kinds), None))


class _Strict(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        described["additionalProperties"] = schema["cls"] is _OwnSubject
        if issubclass(schema["cls"], Handwritten):
            described["patternProperties"] = {"^[_$]": {}}
        described["properties"] = {
            name: {_BOUNDS.get(word, word): value for word, value in field.items()}
            for name, field in described["properties"].items()
        }
        return described

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class _ForToml(_Strict):
    """A schema generator for TOML, which has no null for an editor to offer."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        return {word: value for word, value in described.items() if value is not None}


class _ForRules(_Strict):
    """A schema generator for the rules, where each number is a time and each mapping a section."""

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return {"type": ["number", "string"], "pattern": _TIME, "examples": [560, "9:20"]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        section = super().dict_schema(schema)
        comment_or_rule = {"anyOf": [_COMMENT, section["additionalProperties"]]}
        return section | {"patternProperties": {"^_": comment_or_rule}}


_SCHEMAS: dict[str, tuple[str, type[BaseModel], type[_Strict]]] = {
    "corpus": ("corpus.toml", _settings_model(), _ForToml),
    "rules": ("reduction-rules.json", Rules, _ForRules),
    "catalog": ("The catalog of samples or fixtures", Catalog[Entry], _Strict),
    "reduced-catalog": ("The catalog of clips", Catalog[ClipEntry], _Strict),
}


def write_schemas(folder: Path) -> list[Path]:
    """Write each schema into this folder, and return their paths."""
    paths = []
    for stem, (title, model, generator) in _SCHEMAS.items():
        described = model.model_json_schema(schema_generator=generator)
        schema = {"$schema": generator.schema_dialect} | described | {"title": title}
        paths.append(folder / f"{stem}.schema.json")
        write_atomically(paths[-1], json.dumps(schema, indent=2).encode() + b"\n")
    return paths
