//! Any bytes give a generator or findings, and every finding has a place.
#![no_main]

use policy_generator::diagnostic::{Report, Sources};
use policy_generator::generate::config;
use policy_generator::{files, yaml};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (sources, mut report) = (Sources::default(), Report::default());
    let documents = files::decode("fuzz.yaml".into(), bytes.into(), &sources)
        .and_then(|source| yaml::parse(&source));
    for document in report.accept(documents).unwrap_or_default() {
        config::resolve(&document, &mut report);
        config::allowed_warnings(&document, &mut report);
    }
    assert!(
        report
            .findings(&sources)
            .iter()
            .all(|finding| finding.location.is_some())
    );
});
