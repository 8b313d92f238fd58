//! The schemas of fields that take more than one YAML type.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

/// The first of several types is the usual one.
macro_rules! shapes {
    ($($name:ident $schema:tt)*) => {$(
        pub(super) struct $name;

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

shapes! {
    Scalar { "type": ["string", "number", "boolean"] }
    Flag {
        "type": ["boolean", "string"],
        "pattern": "^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy](es)?|YES|[Nn]o?|NO|[Oo](n|ff)|ON|OFF)$"
    }
    AnyMapping { "type": "object", "additionalProperties": true }
    StringMap {
        "type": "object",
        "additionalProperties": { "type": ["string", "number", "boolean", "null"] }
    }
    Selector { "type": ["object", "array", "string"] }
}
