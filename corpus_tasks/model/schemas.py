"""JSON Schemas for the files that users edit or query, so that editors complete and check them.

pydantic describes the fields. What the validators add is invisible to it, and is stated here:
unknown keys are refused, keys that start with `_` are comments, and a time may be "9:20".
"""

import json
from collections.abc import Iterator

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from corpus_tasks.model.catalog import Catalog, ClipEntry, Entry
from corpus_tasks.model.reading import Handwritten
from corpus_tasks.model.rules import Rules
from corpus_tasks.model.settings import Settings

FOLDER = "schemas"

_TIME = r"^\s*((\d+:)?\d+:[0-5]\d|\d+)(\.\d+)?\s*$"
_COMMENT = {"type": ["string", "array"], "items": {"type": "string"}}
# Behind a validator of ours, pydantic leaves a bound under its own name.
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum"}


class _Strict(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        described["additionalProperties"] = False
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
    """TOML has no null, so an editor should not offer one."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        return {word: value for word, value in described.items() if value is not None}


class _ForRules(_Strict):
    """Every number in the rules is a time, and every mapping is a section."""

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return {"type": ["number", "string"], "pattern": _TIME, "examples": [560, "9:20"]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        section = super().dict_schema(schema)
        comment_or_rule = {"anyOf": [_COMMENT, section["additionalProperties"]]}
        return section | {"patternProperties": {"^_": comment_or_rule}}


_SCHEMAS: dict[str, tuple[str, type[BaseModel], type[_Strict]]] = {
    "corpus": ("corpus.toml", Settings, _ForToml),
    "rules": ("reduction-rules.json", Rules, _ForRules),
    "catalog": ("The catalog of samples or fixtures", Catalog[Entry], _Strict),
    "reduced-catalog": ("The catalog of clips", Catalog[ClipEntry], _Strict),
}


def schema_files() -> Iterator[tuple[str, bytes]]:
    """The name and the content of each."""
    for stem, (title, model, generator) in _SCHEMAS.items():
        described = model.model_json_schema(schema_generator=generator)
        schema = {"$schema": generator.schema_dialect} | described | {"title": title}
        yield f"{stem}.schema.json", json.dumps(schema, indent=2).encode() + b"\n"
