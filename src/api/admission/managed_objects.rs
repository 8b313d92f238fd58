//! The objects that a ConfigurationPolicy compares with the cluster's. No server checks them until
//! they are created.

use crate::api::kube::{names, scope};
use crate::api::ocm::api::RAW_TEMPLATES;
use crate::api::ocm::configuration_policy::ConfigurationPolicy;
use crate::api::schema::table;
use crate::diagnostic::{Code, Report, closest};
use crate::yaml::{self, Node, Version};

pub(super) fn check(configuration: ConfigurationPolicy, report: &mut Report) {
    check_plain_raw_templates(configuration.raw_templates(), report);
    for template in configuration.object_templates() {
        check_object(template.object(), configuration, report);
    }
}

/// The type, the name and the `metadata` of one object.
pub fn check_object(object: &Node, configuration: ConfigurationPolicy, report: &mut Report) {
    if object.is_map() && has_type(object, report) {
        check_metadata(object, report);
        check_name(object, report);
        check_namespace(object, configuration, report);
    }
}

/// Whether `object-templates-raw` is a list. Text with a template in it is no YAML until that is
/// resolved.
fn check_plain_raw_templates(raw: &Node, report: &mut Report) {
    if raw.is_empty() || names::is_templated(raw.text()) {
        return;
    }
    let problem = match yaml::parse_embedded_as(Version::Kubernetes, raw).as_deref() {
        Ok([other, ..]) if !other.is_list() => format!("holds {}, not a list", other.describe()),
        Err(error) if error.code == Code::YamlSyntax => {
            format!("cannot be read: {}", error.message)
        }
        _ => return,
    };
    let error = Code::InvalidManifest.at(raw.span, format!("`{RAW_TEMPLATES}` {problem}"));
    report
        .push(error.help("write a list whose items have `complianceType` and `objectDefinition`"));
}

fn has_type(object: &Node, report: &mut Report) -> bool {
    for field in ["apiVersion", "kind"] {
        if !object[field].is_string() || object[field].is_empty() {
            let message = format!("this object has no `{field}`, so its policy never complies");
            let help = match closest(
                field,
                object.entries().iter().map(|entry| entry.key.as_str()),
            ) {
                Some(written) if written != field => format!("write `{field}`, not `{written}`"),
                _ => "every object needs `apiVersion` and `kind`".into(),
            };
            report.push(Code::InvalidManifest.at(object.span, message).help(help));
            return false;
        }
    }
    true
}

/// Whether a value has this type, or a template that may give it one.
fn is_or_may_become(value: &Node, has_type: fn(&Node) -> bool) -> bool {
    let has_open_key = value
        .entries()
        .iter()
        .any(|it| names::is_templated(&it.key));
    value.is_null() || has_type(value) || names::is_templated(value.text()) || has_open_key
}

fn check_metadata(object: &Node, report: &mut Report) {
    let metadata = &object["metadata"];
    let mut expect =
        |value: &Node, name: &str, has_type: fn(&Node) -> bool, expected: &str, help: &str| {
            if !is_or_may_become(value, has_type) {
                let message = format!(
                    "`{name}` takes {expected}, not {}, so this object never complies",
                    value.describe()
                );
                report.push(Code::WrongType.at(value.span, message).help(help));
            }
        };
    let (pairs, quotes) = ("write `key: value` pairs", "write one value, in quotes");
    expect(metadata, "metadata", Node::is_map, "a mapping", pairs);
    for field in ["name", "namespace"] {
        expect(&metadata[field], field, Node::is_string, "text", quotes);
    }
    for field in ["labels", "annotations"] {
        expect(&metadata[field], field, Node::is_map, "a mapping", pairs);
        for entry in metadata[field].entries() {
            expect(&entry.value, &entry.key, Node::is_string, "text", quotes);
        }
    }
    // Without its `metadata`, an entry that asks for any object of a kind is meant so.
    if let [_, _, _] = object.entries()
        && let Some(entry) = object.entry("metadata").filter(|it| it.value.is_null())
    {
        let message = format!(
            "`metadata` is empty, so this matches any {}",
            object.object_kind()
        );
        let help = "give the object's `name` below it, or remove it if any will do";
        report.push(Code::SuspectObject.at(entry.key_span, message).help(help));
    }
    let fields = table::metadata().fields().iter().map(|it| it.key.as_str());
    for entry in metadata.entries() {
        if fields.clone().any(|it| it == entry.key) || names::is_templated(&entry.key) {
            continue;
        }
        let message = format!(
            "`{}` is no field of `metadata`, so the controller never compares it, and cannot create the object",
            entry.key
        );
        let help = match closest(&entry.key, fields.clone()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if entry.value.is_scalar() => {
                "move it under `labels` or `annotations`, or beside `metadata`".into()
            }
            None => "indent it less, to stand beside `metadata`".into(),
        };
        report.push(Code::SuspectObject.at(entry.key_span, message).help(help));
    }
}

/// Whether a template, or a tool such as envsubst or a secrets plugin, fills in this text later.
pub fn is_placeholder(text: &str) -> bool {
    names::is_templated(text) || text.contains("${") || text.contains('<') || text.starts_with('$')
}

/// Whether a group's server takes any name that fits in a URL, such as `system:admin`.
fn takes_any_name(group: &str) -> bool {
    const OF_OPENSHIFT: [&str; 5] = ["authorization", "image", "oauth", "security", "user"];
    let is_of_openshift = group
        .strip_suffix(".openshift.io")
        .is_some_and(|start| OF_OPENSHIFT.contains(&start));
    is_of_openshift
        || matches!(
            group,
            "rbac.authorization.k8s.io" | "certificates.k8s.io" | "apiregistration.k8s.io"
        )
}

fn check_name(object: &Node, report: &mut Report) {
    const DNS_LABEL_RULE: &str = "use at most 63 lower-case letters, digits and `-`";
    let (kind, name, namespace) = (object.object_kind(), object.name(), object.namespace());
    let (is_valid, rule) = match (object.group(), kind) {
        ("", "Namespace" | "Service") => (names::is_dns_label(name), DNS_LABEL_RULE),
        (group, _)
            if takes_any_name(group)
                || names::is_templated(group)
                || matches!(kind, "Event" | "IPAddress") =>
        {
            (!name.contains(['/', '%']), "leave out `/` and `%`")
        }
        _ => (names::is_subdomain(name), names::SUBDOMAIN_RULE),
    };
    if !is_valid && !name.is_empty() && !is_placeholder(name) {
        let error = Code::InvalidName.at(
            object["metadata"]["name"].span,
            format!("no {kind} can be named `{name}`"),
        );
        report.push(error.help(rule));
    }
    if !names::is_dns_label(namespace) && !namespace.is_empty() && !is_placeholder(namespace) {
        let span = object["metadata"]["namespace"].span;
        report.push(
            Code::InvalidName
                .at(span, format!("no namespace can be named `{namespace}`"))
                .help(DNS_LABEL_RULE),
        );
    }
}

fn check_namespace(object: &Node, configuration: ConfigurationPolicy, report: &mut Report) {
    let may_have_namespace = !object.namespace().is_empty()
        || object["metadata"].is_string()
        || object.get("namespace").is_some();
    if scope::is_namespaced(object.group(), object.object_kind())
        && !may_have_namespace
        && !configuration.selects_namespaces()
    {
        let message = format!(
            "this {} has no namespace, and its policy selects none, so it never complies",
            object.object_kind()
        );
        let help = "set `metadata.namespace`, or give the policy a `namespaceSelector` with \
            `include` or labels";
        report.push(Code::NoNamespace.at(object.span, message).help(help));
    }
}
