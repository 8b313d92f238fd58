//! The first document is an object and a schema; the others patch it.
//! What comes out reads back the same.
#![no_main]

use policy_generator::kustomize::patch::{self, CustomSchema};
use policy_generator::yaml::{self, Budget};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let documents = yaml::parse_embedded(&text.into()).unwrap_or_default();
    let Some((object, patches)) = documents
        .split_first()
        .filter(|(object, _)| object.is_map())
    else {
        return;
    };
    let schema = CustomSchema::read(&documents[..1]).ok();
    for each in patches {
        let patched = if each.is_list() {
            patch::apply_operations(object, each.items(), &mut Budget::default()).ok()
        } else {
            let merged = patch::merge(object, each, schema.as_ref());
            merged.ok().and_then(|merged| merged.object)
        };
        if let Some(patched) = patched.as_ref().map(patch::through_json) {
            assert_eq!(
                yaml::parse_embedded(&yaml::emit(&patched).into()).unwrap(),
                [patched]
            );
        }
    }
});
