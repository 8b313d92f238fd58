//! What is known of an OperatorPolicy without its controller.

use super::judgement::{Compliance, Judgement};
use crate::api::admission::operator_policy;
use crate::api::ocm::api::name_span;
use crate::api::secret;
use crate::diagnostic::{Code, Diagnostic, did_you_mean};
use crate::fleet::delivery::{Managed, ReceivedTemplate};
use crate::fleet::snapshot::Export;
use crate::template::{ObjectKind, Outcome};
use crate::yaml::Node;

pub const PACKAGE_MANIFEST: ObjectKind =
    ObjectKind::new("packages.operators.coreos.com/v1", "PackageManifest");

/// The namespace in which a subscription's catalog shows its packages, and the package's name.
pub fn package_of(subscription: &Node) -> (&str, &str) {
    let namespace = subscription["sourceNamespace"]
        .non_empty()
        .map_or("default", Node::text);
    (namespace, subscription["name"].text())
}

fn violation(mistake: Diagnostic, fields: &Node, shows_secrets: bool) -> Judgement {
    let shown = if shows_secrets {
        mistake
    } else {
        secret::concealed(mistake, fields)
    };
    Judgement::plain(Compliance::NonCompliant, shown.message)
}

/// A violation, if the controller refuses these resolved fields.
pub(super) fn judge_fields(fields: &Node, shows_secrets: bool) -> Option<Judgement> {
    let first = operator_policy::mistakes(fields).iter().next()?.clone();
    Some(violation(first, fields, shows_secrets))
}

/// A violation, if the cluster's catalog lacks what the template subscribes to.
pub fn judge_by_catalog(
    received: &ReceivedTemplate,
    export: &Export,
    shows_secrets: bool,
) -> Option<Judgement> {
    let (fields, lack) = lack_in_catalog(received, &Node::null(), export)?;
    Some(violation(lack, fields, shows_secrets))
}

/// The resolved fields, and what the catalog lacks for them, at its place in `written`.
pub fn lack_in_catalog<'a>(
    received: &'a ReceivedTemplate,
    written: &Node,
    export: &Export,
) -> Option<(&'a Node, Diagnostic)> {
    let (Outcome::Done(policy), Outcome::Done(Managed::Operator(fields))) =
        (&received.hub, &received.managed)
    else {
        return None;
    };
    let subscription = &fields["subscription"];
    let (namespace, name) = package_of(subscription);
    // An export of all kinds rarely has these, as no cluster stores them.
    if name.is_empty()
        || !export.knows_of(PACKAGE_MANIFEST)
        || policy["spec"]["complianceType"].text() == "mustnothave"
    {
        return None;
    }
    let lack = |field: &str, what: String, help: String| {
        let span = written["spec"]["subscription"][field]
            .span
            .or(name_span(written));
        let message = format!("the operator cannot be installed, as {what}");
        Some((fields, Code::NotInCatalog.at(span, message).help(help)))
    };
    let mut offers = export.held_by_name(PACKAGE_MANIFEST, name);
    if offers.is_empty() {
        export.outlines(PACKAGE_MANIFEST, namespace, name).ok()?;
        let help = "check its name, and that the cluster has its CatalogSource";
        return lack(
            "name",
            format!("no catalog has the package `{name}`"),
            help.into(),
        );
    }
    // An export by name has only one of the catalogs that offer a package.
    let is_from = |field: &str, found: &Node| {
        subscription[field]
            .non_empty()
            .is_none_or(|it| it.text() == found.text())
    };
    offers.retain(|it| {
        is_from("source", &it["status"]["catalogSource"])
            && is_from("sourceNamespace", &it["status"]["catalogSourceNamespace"])
    });
    let [offer] = offers[..] else { return None };
    let status = &offer["status"];
    let wanted = subscription["channel"]
        .non_empty()
        .unwrap_or(&status["defaultChannel"])
        .text();
    let channels = status["channels"].non_empty()?.items();
    let Some(channel) = channels.iter().find(|it| it["name"].text() == wanted) else {
        let names = Vec::from_iter(channels.iter().map(|it| it["name"].text()));
        return lack(
            "channel",
            format!("the package `{name}` has no channel `{wanted}`"),
            did_you_mean(wanted, &names),
        );
    };
    // A version that is installed already may leave the catalog.
    let kind = ObjectKind::new("operators.coreos.com/v1alpha1", "Subscription");
    let target = subscription["namespace"].non_empty()?.text();
    if !export.outlines(kind, target, name).ok()?.is_empty() {
        return None;
    }
    let versions = Vec::from_iter(
        channel["entries"]
            .non_empty()?
            .items()
            .iter()
            .map(|it| it["name"].text()),
    );
    let start = subscription["startingCSV"].text();
    let allowed = Vec::from_iter(
        fields["versions"]
            .items()
            .iter()
            .flat_map(|it| it.text().split(','))
            .map(str::trim)
            .filter(|it| !it.is_empty()),
    );
    if !start.is_empty() && !versions.contains(&start) {
        lack(
            "startingCSV",
            format!("the channel `{wanted}` has no version `{start}`"),
            did_you_mean(start, &versions),
        )
    } else if start.is_empty()
        && !allowed.is_empty()
        && !allowed.iter().any(|it| versions.contains(it))
    {
        lack(
            "name",
            format!("the channel `{wanted}` has none of its `versions`"),
            did_you_mean(allowed[0], &versions),
        )
    } else {
        None
    }
}
