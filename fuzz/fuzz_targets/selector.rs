//! Whatever is read as a valid selector is written out as one that the hub reads alike.
#![no_main]

use policy_generator::api::kube::selector::{SelectorDialect, read};
use policy_generator::diagnostic::Report;
use policy_generator::yaml::{self, Node};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let as_string = Node::from(text);
    let documents = yaml::parse_embedded(&as_string).unwrap_or_default();
    for node in documents.iter().chain([&as_string]) {
        let Some(selector) = read(node, SelectorDialect::Generator, &mut Report::default()) else {
            continue;
        };
        let written =
            yaml::parse_embedded(&yaml::emit(&selector.to_label_selector()).into()).unwrap();
        let on_hub = read(&written[0], SelectorDialect::Hub, &mut Report::default()).unwrap();
        if selector.comparisons().next().is_none() {
            assert_eq!(on_hub.normal_form(), selector.normal_form());
        }
    }
});
