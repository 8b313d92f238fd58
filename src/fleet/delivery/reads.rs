//! What the templates that a cluster resolves may read, going by their text.

use crate::api::ocm::policy::Template;
use crate::template::{self, Dialect, HOLE, Read};

pub fn cluster_reads(template: Template) -> Vec<Read> {
    let mut reads = Vec::new();
    if !matches!(
        template.object().object_kind(),
        "ConfigurationPolicy" | "OperatorPolicy"
    ) {
        return reads;
    }
    template.object()["spec"].walk(&mut |node| {
        if node.text().contains("{{") {
            let text = without_hub_actions(node.text());
            reads.extend(template::Template::new(text, Dialect::ObjectTemplate).reads());
        }
    });
    for read in &mut reads {
        let parts = [
            &mut read.api_version,
            &mut read.kind,
            &mut read.namespace,
            &mut read.name,
        ];
        for part in parts {
            part.take_if(|text| text.contains(HOLE));
        }
    }
    reads
}

fn without_hub_actions(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, action)) = text.split_once(Dialect::Hub.opening()) {
        kept.extend([before, HOLE]);
        text = action.split_once("hub}}").map_or("", |(_, after)| after);
    }
    kept + text
}
