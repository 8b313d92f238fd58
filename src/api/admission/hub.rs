//! What the hub refuses of the objects that a build sends it.

use std::io;

use super::crd::{self, Server};
use super::{kinds, templates};
use crate::api::kube::names;
use crate::api::ocm::api::{CLUSTER_GROUP, POLICY_GROUP, PlacementKind};
use crate::api::ocm::binding::Binding;
use crate::api::ocm::policy::Policy;
use crate::api::ocm::schema::PolicyKind;
use crate::api::secret;
use crate::diagnostic::{Code, Diagnostic, Report, Span};
use crate::yaml::Node;

/// All the annotations of an object must fit in this, and client-side apply puts the whole object
/// into one.
const LARGEST_FOR_CLIENT_SIDE_APPLY: usize = 256 << 10;
/// etcd's default limit on a request.
const LARGEST_FOR_ETCD: usize = 1536 << 10;

/// An object that is sent to the hub.
#[derive(Clone, Copy)]
pub struct Sent<'a> {
    pub object: &'a Node,
    /// The same before any kustomization changed it.
    pub original: &'a Node,
}

impl Sent<'_> {
    /// Where the user named it.
    pub fn span(self) -> Span {
        self.original["metadata"]["name"].span.or(self.object.span)
    }
}

/// The errors in one object, for which the hub or a cluster refuses it or a part of it.
pub fn errors(object: &Node) -> Vec<Diagnostic> {
    let original = object;
    errors_of(object, |report| check(Sent { object, original }, report))
}

/// The errors in a Policy as a whole, a PolicySet or a PlacementBinding.
pub fn refusals_of(object: &Node) -> Vec<Diagnostic> {
    let original = object;
    errors_of(object, |report| {
        check_root(Sent { object, original }, report);
    })
}

/// Whether one of [`refusals_of`] holds for every client. Only one that asks for strict validation
/// is refused for an unknown field.
pub fn is_certain(refusal: &Diagnostic) -> bool {
    refusal.code != Code::UnknownField
}

fn errors_of(object: &Node, check: impl FnOnce(&mut Report)) -> Vec<Diagnostic> {
    let ((), mut report) = Report::gather(check);
    secret::conceal(&mut report, std::slice::from_ref(object));
    report.iter().filter(|it| it.is_error()).cloned().collect()
}

pub fn check(sent: Sent, report: &mut Report) {
    let object = sent.object;
    if object.is_a(CLUSTER_GROUP, "ManagedClusterSetBinding") {
        return check_set_binding_name(sent, report);
    }
    if object.placement_kind().is_some() {
        return check_name(sent, report);
    }
    if let Some(around) = Policy::around(object) {
        return templates::check(Policy(&around), report);
    }
    kinds::check(object, report);
    let is_root_kind = matches!(
        object.object_kind(),
        "Policy" | "PolicySet" | "PlacementBinding"
    );
    if !is_root_kind || object.group() != POLICY_GROUP {
        return;
    }
    check_root(sent, report);
    if let Some(policy) = Policy::of(object) {
        templates::check(policy, report);
    }
}

fn check_root(sent: Sent, report: &mut Report) {
    check_name(sent, report);
    if let Some(schema) = PolicyKind::named(sent.object.object_kind()) {
        crd::validate(sent.object, schema, Server::Hub, report);
    }
    if Policy::of(sent.object).is_some() {
        check_size(sent, report);
    }
    if let Some(binding) = Binding::of(sent.object) {
        check_binding(binding, report);
    }
}

fn check_name(sent: Sent, report: &mut Report) {
    let object = sent.object;
    let (kind, namespace, name) = (object.object_kind(), object.namespace(), object.name());
    if !namespace.is_empty() && !names::is_dns_label(namespace) {
        let span = object["metadata"]["namespace"].span;
        let warning =
            Code::InvalidNamespace.at(span, format!("`{namespace}` is not a valid namespace"));
        report.push(
            warning
                .help("use at most 63 lower-case letters, digits and `-`")
                .said_once(),
        );
    }
    let (message, help) = if name.is_empty() {
        (format!("this {kind} has no name"), "set `metadata.name`")
    } else if !names::is_subdomain(name) {
        (
            format!("`{name}` is not a valid {kind} name"),
            names::SUBDOMAIN_RULE,
        )
    } else if kind == "Policy" && namespace.len() + 1 + name.len() > names::LABEL_LENGTH {
        (
            format!("`{namespace}.{name}` is longer than the 63 bytes that the hub allows"),
            "shorten the name or the namespace",
        )
    } else if object.placement_kind() == Some(PlacementKind::Placement)
        && name.len() > names::LABEL_LENGTH
    {
        (
            format!("the hub never schedules `{name}`, as its name is over 63 bytes"),
            "give the placement a shorter name",
        )
    } else {
        return;
    };
    report.push(with_overlays(
        Code::InvalidName.at(sent.span(), message).help(help),
        sent,
    ));
}

/// Adds the places at which kustomizations changed the object's name and namespace.
fn with_overlays(mut diagnostic: Diagnostic, sent: Sent) -> Diagnostic {
    for field in ["name", "namespace"] {
        let value = &sent.object["metadata"][field];
        if value.text() != sent.original["metadata"][field].text() {
            diagnostic = diagnostic.related(
                value.span,
                format!("this makes the {field} `{}`", value.text()),
            );
        }
    }
    diagnostic
}

fn check_set_binding_name(sent: Sent, report: &mut Report) {
    let (name, set) = (sent.object.name(), sent.object["spec"]["clusterSet"].text());
    if name != set && !set.is_empty() {
        let message =
            format!("the hub refuses a ManagedClusterSetBinding `{name}` for the set `{set}`");
        let help = "give it the name of its set, and keep it out of any kustomization that \
            renames objects";
        report.push(with_overlays(
            Code::InvalidName.at(sent.span(), message).help(help),
            sent,
        ));
    }
}

fn check_binding(binding: Binding, report: &mut Report) {
    let reference = binding.placement_ref();
    if let Some(kind) = PlacementKind::named(reference.object_kind())
        && binding.placement().is_none()
        && [PlacementKind::Placement, PlacementKind::PlacementRule]
            .iter()
            .any(|other| other.group() == reference["apiGroup"].text())
    {
        let message = format!(
            "the hub refuses this PlacementBinding: a {} is in another group",
            kind.name()
        );
        report.push(
            Code::InvalidValue
                .at(reference["apiGroup"].span, message)
                .help(format!("write `{}`", kind.group())),
        );
    }
    let subjects = &binding.0["subjects"];
    if subjects.is_list() && subjects.is_empty() {
        let error = Code::InvalidValue.at(
            subjects.span,
            "the hub refuses this PlacementBinding: it has no subject",
        );
        report.push(error.help("add one, or remove the binding"));
    }
}

fn check_size(sent: Sent, report: &mut Report) {
    let size = json_size(sent.object);
    let split = "spread its manifests over several policies";
    if size > LARGEST_FOR_ETCD {
        let message = format!(
            "this Policy is {} KiB as JSON, and the hub's etcd refuses over 1536 KiB",
            size >> 10
        );
        report.push(Code::PolicyTooLarge.at(sent.span(), message).help(split));
    } else if size > LARGEST_FOR_CLIENT_SIDE_APPLY && !avoids_client_side_apply(sent.object) {
        let message = format!(
            "this Policy is {} KiB as JSON, and client-side apply fails over 256 KiB",
            size >> 10
        );
        let help = format!("{split}, or annotate it with `{SYNC_OPTIONS}: ServerSideApply=true`");
        report.push(Code::LargePolicy.at(sent.span(), message).help(help));
    }
}

const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";

fn avoids_client_side_apply(object: &Node) -> bool {
    let mut options = object.annotations()[SYNC_OPTIONS].text().split(',');
    options.any(|option| matches!(option.trim(), "ServerSideApply=true" | "Replace=true"))
}

/// The length of an object as Go writes it in JSON.
fn json_size(object: &Node) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            // Go writes each of these as a six-character escape.
            let escaped = bytes
                .iter()
                .filter(|byte| matches!(byte, b'<' | b'>' | b'&'))
                .count();
            self.0 += bytes.len() + 5 * escaped;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, object).expect("keys are text, and counting cannot fail");
    counter.0
}
