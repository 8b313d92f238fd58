//! Any text is parsed without a panic, and one without actions comes out as it went in.
#![no_main]

use policy_generator::fleet::snapshot::Export;
use policy_generator::template::{Dialect, Outcome, Setting, Template, Value};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for dialect in [Dialect::Hub, Dialect::ObjectTemplate] {
        let template = Template::new(text.into(), dialect);
        if !text.contains(dialect.opening()) && !text.contains("Undetermined") {
            let outcome = template
                .render(&Setting::new(&Export::absent(), Value::missing()))
                .outcome;
            assert_eq!(outcome, Outcome::Done(Some(text.into())));
        }
    }
});
