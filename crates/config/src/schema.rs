//! JSON Schemas, with which an editor completes and checks configs and manifests.

use serde_json::{Map, Value, json};
use sharplaw_activation::Manifest;

use crate::keys::{self, Key, Shape};

/// Draft 7 is the newest that the common TOML editors read.
const DRAFT: &str = "http://json-schema.org/draft-07/schema#";

/// The schema of a config. It knows keys and types; which keys go together is checked on reading.
pub fn schema() -> Value {
    let mut schema = json!({
        "$schema": DRAFT,
        "title": "sharplaw experiment",
        "type": "object",
        "required": ["data", "model"],
        "properties": properties(keys::TOP),
        "additionalProperties": false,
        "definitions": { "range": of(Shape::Table(keys::RANGE)) },
    });
    let data = &mut schema["properties"]["data"]["anyOf"];
    data[0]["required"] = json!(["source", "n"]);
    data[1]["items"]["required"] = json!(["source", "n"]);
    schema["properties"]["model"]["required"] = json!(["kind", "k"]);
    schema["properties"]["search"]["required"] = json!(["activation", "minimize"]);
    schema["if"] = json!({ "not": { "required": ["search"] } });
    schema["then"] = json!({ "properties": { "model": { "required": ["activation"] } } });
    schema["definitions"]["range"]["required"] = json!(["from", "to"]);
    schema["definitions"]["range"]["oneOf"] =
        json!([{ "required": ["step"] }, { "required": ["points"] }]);
    schema
}

/// The schema of an activation's manifest.
pub fn manifest_schema() -> Value {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    generator.into_root_schema_for::<Manifest>().to_value()
}

fn properties(keys: &[Key]) -> Map<String, Value> {
    let property = |key: &Key| {
        let mut schema = of(key.shape);
        schema["description"] = key.about.into();
        (key.name.to_owned(), schema)
    };
    keys.iter().map(property).collect()
}

fn of(shape: Shape) -> Value {
    let several = |one: Value| json!({ "anyOf": [one, { "type": "array", "items": one }] });
    match shape {
        Shape::Text => json!({ "type": "string" }),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Whole => json!({ "type": "integer", "minimum": 0 }),
        Shape::Number => json!({ "type": "number" }),
        Shape::Label => json!({ "type": ["number", "string"] }),
        Shape::Word(words) => json!({ "type": "string", "enum": words() }),
        Shape::Words(words) => several(json!({ "type": "string", "enum": words })),
        Shape::Pair => {
            json!({ "type": "array", "items": of(Shape::Number), "minItems": 2, "maxItems": 2 })
        }
        Shape::Save => json!({ "anyOf": [of(Shape::Flag), of(Shape::Several(&Shape::Text))] }),
        Shape::Several(one) => several(of(*one)),
        Shape::Swept(one) => {
            several(json!({ "anyOf": [of(*one), { "$ref": "#/definitions/range" }] }))
        }
        Shape::Table(keys) => json!({
            "type": "object",
            "properties": properties(keys),
            "additionalProperties": false,
        }),
        Shape::OfRole(role) => of(Shape::Table(keys::of_role(role))),
        Shape::Activation => json!({ "anyOf": [of(Shape::Text), {
            "type": "object",
            "required": ["name"],
            "properties": { "name": of(Shape::Text) },
            "additionalProperties": of(Shape::Swept(&Shape::Number)),
        }] }),
        Shape::Candidates => json!({
            "type": "object",
            "anyOf": [{ "required": ["hermite"] }, { "required": ["name"] }],
            "properties": { "name": of(Shape::Text) },
            "additionalProperties": { "anyOf": [of(Shape::Number), of(Shape::Pair)] },
        }),
        Shape::Plugin => json!({ "anyOf": [of(Shape::Text), {
            "type": "object",
            "required": ["name"],
        }] }),
    }
}
