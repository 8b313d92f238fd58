//! A file in a ConfigMap that is named as YAML, and is none.

use super::written::Wrapped;
use super::yaml_text::YamlText;
use crate::diagnostic::{Code, Report, Sources};
use crate::fleet::delivery::disables_templates;
use crate::yaml::Version;

pub(super) fn check(wrapped: &Wrapped, sources: &Sources, report: &mut Report) {
    let object = wrapped.object();
    if !object.is_a("", "ConfigMap") || !wrapped.is_writable() {
        return;
    }
    for entry in object["data"].entries() {
        let text = entry.value.text();
        // Another program fills in its own templates before it reads the file.
        let is_template = text.contains("{%")
            || text.contains("${")
            || (disables_templates(wrapped.configuration.0) && text.contains("{{"));
        if !(entry.key.ends_with(".yaml") || entry.key.ends_with(".yml")) || is_template {
            continue;
        }
        if let Some(error) = YamlText::read(&entry.value, Version::Usual, sources)
            .errors
            .first()
        {
            let message = format!(
                "`{}` is not valid YAML: {}",
                entry.key,
                error.message.trim_start_matches("invalid YAML: ")
            );
            let help = "correct it, as the cluster stores it and only its reader fails";
            report.push(Code::UnreadableValue.at(error.span, message).help(help));
        }
    }
}
