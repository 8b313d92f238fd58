//! Any template runs without a panic, gives one result however often it runs, and gives with data
//! whatever it gave without.
#![no_main]

use policy_generator::fleet::snapshot::{Coverage, Export};
use policy_generator::template::{
    Dialect, Outcome, Setting, Stored, Template, Type, Value, from_object,
};
use policy_generator::yaml;

const OBJECT: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: b}, \
    data: {c: d}, list: [1, 2.5, x, null]}";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let object = yaml::parse_first(yaml::Version::Usual, OBJECT, 100).unwrap();
    let export = Export::new("the export", [&object], Coverage::default());
    let stored = Stored::new(object.clone());
    let template = Template::new(text.into(), Dialect::ObjectTemplate);
    let resolve = |export: &Export, object: Value| {
        let context = Value::map(
            Type::Context,
            [("Object", object), ("ObjectName", "a".into())],
        );
        template.resolve(&Setting::new(export, context)).outcome
    };
    let first = resolve(&export, from_object(&stored, Dialect::Managed));
    // The second output of one shape is not parsed, but filled in from the cache.
    assert_eq!(
        first,
        resolve(&export, from_object(&stored, Dialect::Managed))
    );
    let blind = resolve(&Export::absent(), Value::unknown("no data", Type::Map));
    if matches!((&blind, &first), (Outcome::Done(_), Outcome::Done(_))) {
        assert_eq!(blind, first);
    }
});
