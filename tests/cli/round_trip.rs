//! Any string survives the emitter. `tests/hosts` adds kubectl as a YAML 1.1 reader.

use policy_generator::diagnostic::Sources;
use policy_generator::yaml;

use crate::support::*;

#[test]
fn any_string_reads_back_with_our_reader_and_with_serde_yaml() {
    for text in awkward_strings(8000) {
        let node = holder_of(&text);
        for written in [yaml::emit(&node), yaml::emit_line(&node)] {
            let ours = yaml::parse(&Sources::default().add("test", written.clone()));
            assert!(
                ours.as_deref() == Ok(std::slice::from_ref(&node)),
                "{text:?} as\n{written}\n{ours:?}"
            );
            assert_eq!(
                objects(&written),
                [serde_json::to_value(&node).unwrap()],
                "{text:?} as\n{written}"
            );
        }
    }
}

#[test]
fn anchors_merges_and_tags_are_read_as_in_go() {
    let text = "a: &x {k: 1, m: 0x10}\nb: {<<: [*x, {k: 3, z: !!str 4}], m: !!binary \
                aGk=}\n---\nc: *x\n'<<': 1\n";
    let documents = yaml::parse(&Sources::default().add("test", text.into())).unwrap();
    let expected = serde_json::json!([
        {"a": {"k": 1, "m": 16}, "b": {"k": 1, "m": "hi", "z": "4"}},
        {"c": {"k": 1, "m": 16}, "<<": 1},
    ]);
    assert_eq!(serde_json::to_value(&documents).unwrap(), expected);
}
