//! Warnings about what an object holds.

use super::object::is_raw;
use crate::api::kube::names::is_templated;
use crate::diagnostic::{Code, Report};
use crate::generate::config::TemplateOptions;
use crate::yaml::{Entry, Kind, Node};

/// Checks an object that will be wrapped with these options.
pub fn lint(object: &Node, options: &TemplateOptions, report: &mut Report) {
    let is_secret = object.is_a("", "Secret");
    object.walk(&mut |node| match node.kind() {
        Kind::Float if !is_secret => check_number(node, report),
        _ if node.is_string() => check_template(node, report),
        _ => {}
    });
    let must_not_exist = options.compliance_type.eq_ignore_ascii_case("mustnothave");
    if is_secret && !must_not_exist {
        check_secret(object, report);
    }
    if must_not_exist && options.enforces() {
        check_deletion(object, options, report);
    }
}

fn check_secret(secret: &Node, report: &mut Report) {
    let (data, string_data) = (secret["data"].entries(), secret["stringData"].entries());
    if let Some(entry) = data
        .iter()
        .chain(string_data)
        .find(|entry| is_exposed(entry))
    {
        let message = "anyone who can read the Policy can read this value of a Secret";
        let help =
            r#"fetch it with a hub template, such as '{{hub fromSecret "" "name" "key" hub}}'"#;
        report.push(Code::PlainSecret.at(entry.key_span, message).help(help));
    }
}

/// Deleting an object that has no name may delete every one of its kind.
fn check_deletion(object: &Node, options: &TemplateOptions, report: &mut Report) {
    if object.name().is_empty() && options.object_selector.is_none() && !is_raw(object) {
        let message = format!(
            "this {} has no `metadata.name`, and `mustnothave` is enforced on it",
            object.object_kind()
        );
        report.push(
            Code::NamelessMustnothave
                .at(object.span, message)
                .help("add the name, or an `objectSelector`"),
        );
    }
}

/// Whether an entry of a Secret holds something that should not be read.
fn is_exposed(entry: &Entry) -> bool {
    let value = entry.value.text();
    let has_public_name = [".crt", ".cer", ".pub", "known_hosts"]
        .iter()
        .any(|ending| entry.key.ends_with(ending));
    let is_public = (has_public_name || value.starts_with("-----BEGIN CERTIFICATE-----"))
        && !value.contains("PRIVATE KEY");
    !entry.value.is_empty() && !is_placeholder(value) && !is_public
}

/// Whether something later, such as a hub template or a secrets plugin, puts the real value here.
fn is_placeholder(text: &str) -> bool {
    // A bcrypt hash starts with `$2`, and is no variable.
    let has_variable = text.contains('$') && !text.starts_with("$2");
    is_templated(text) || has_variable || text.starts_with('<')
}

/// `4.10` is nearly always a version.
fn check_number(node: &Node, report: &mut Report) {
    let (written, value) = (node.text(), node.canonical());
    if written.ends_with('0')
        && !written.starts_with("0.")
        && value.contains('.')
        && written.starts_with(&*value)
    {
        let warning = Code::NumberChanged.at(
            node.span,
            format!("`{written}` is the number {value} to Kubernetes"),
        );
        report.push(warning.help(format!("write \"{written}\" in quotes if it is text")));
    }
}

fn check_template(node: &Node, report: &mut Report) {
    let text = node.text();
    if !text.contains('{') {
        return;
    }
    let mut templates = text.split("{{hub").skip(1);
    if templates.any(|template| !template.contains("hub}}")) {
        let warning =
            Code::BrokenTemplate.at(node.span, "a hub template in this value is never closed");
        report.push(warning.help("end each `{{hub` with `hub}}`"));
    }
}
