//! What the add-on asks of the names of templates.

use rustc_hash::FxHashMap;

use crate::api::kube::names;
use crate::api::ocm::api::name_span;
use crate::api::ocm::policy::Template;
use crate::diagnostic::{Code, Report};
use crate::yaml::Node;

/// The add-on applies nothing of a Policy that repeats a template's name, whatever the kinds: see
/// `getDupName` (governance-policy-framework-addon v0.19.0).
pub(super) fn check_unique_names(templates: &[Node], report: &mut Report) {
    let mut kinds = FxHashMap::default();
    for template in templates {
        let object = Template(template).object();
        let (kind, name) = (object.object_kind(), object.name());
        if name.is_empty() {
            continue;
        }
        let Some(earlier) = kinds.insert(name, kind) else {
            continue;
        };
        let both = if earlier == kind {
            format!("two {kind} templates")
        } else {
            format!("templates of the kinds {earlier} and {kind}")
        };
        let message =
            format!("the policy has {both} named `{name}`, so no cluster applies any of it");
        let error = Code::DuplicateName.at(name_span(object), message);
        report.push(error.help("rename one; a manifest's `name` names its ConfigurationPolicy"));
    }
}

/// A template becomes an object on the cluster, so it needs a valid name.
pub(super) fn check_template_name(object: &Node, report: &mut Report) {
    let (kind, name) = (object.object_kind(), object.name());
    let span = name_span(object);
    if name.is_empty() {
        let error = Code::InvalidManifest.at(
            span,
            format!("this {kind} becomes a template, so it needs a name"),
        );
        report.push(error.help("set `metadata.name`"));
    } else if !names::is_subdomain(name) && !names::is_templated(name) {
        let error = Code::InvalidName.at(span, format!("`{name}` is not a valid {kind} name"));
        report.push(error.help(names::SUBDOMAIN_RULE));
    }
}
