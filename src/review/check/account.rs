//! A hub template that reads what no role of its service account allows.

use crate::api::kube::object::split_api_version;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic};
use crate::fleet::Fleet;
use crate::fleet::delivery::mentions;
use crate::template::{Lookup, ObjectKind, Read};
use crate::yaml::Node;

const RBAC_V1: &str = "rbac.authorization.k8s.io/v1";

pub(super) fn check(fleet: &Fleet) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for policy in fleet.policies.iter().map(|it| it.policy) {
        let account = policy.service_account();
        if account.is_empty() || policy.namespace().is_empty() || !fleet.snapshot.knows_hub {
            continue;
        }
        let Some(grants) = grants(fleet.surroundings().hub, policy) else {
            continue;
        };
        let mut reads = fleet.resolver(policy).hub_reads();
        // The hub reads the account itself with its own rights.
        reads.retain(|it| it.kind.as_deref() != Some("ServiceAccount"));
        // The hub watches what its templates read.
        let is_allowed = |read| {
            ["list", "watch"]
                .iter()
                .all(|verb| grants.iter().any(|it| it.may_allow(verb, read)))
        };
        let Some(read) = reads.iter().find(|read| !is_allowed(read)) else {
            continue;
        };
        // A policy may put the roles on the hub.
        let may_bind = |it: Policy| {
            it.templates().any(|it| {
                mentions(it.object(), "RoleBinding") && mentions(it.object(), account.text())
            })
        };
        if let Some(kind) = &read.kind
            && !fleet.policies.iter().any(|it| may_bind(it.policy))
        {
            let place = read
                .namespace
                .iter()
                .filter(|it| !it.is_empty())
                .map(|it| format!(" in `{it}`"));
            let message = format!(
                "no role lets the account `{}` read the kind `{kind}`{}, so a hub template fails when it does",
                account.text(),
                String::from_iter(place)
            );
            let help = "bind it to a role with `list` and `watch`; in `resources`, write the plural in lower case";
            let warning = Code::AccountMayNotRead.at(account.span, message).help(help);
            found.push(warning.about_policies(vec![policy.full_name()]));
        }
    }
    found
}

/// One rule of a role that is bound to the account.
struct Grant<'a> {
    /// Empty for all.
    namespace: &'a str,
    rule: &'a Node,
}

impl Grant<'_> {
    fn may_allow(&self, verb: &str, read: &Read) -> bool {
        let has = |field: &str, is_meant: &dyn Fn(&str) -> bool| {
            self.rule[field]
                .items()
                .iter()
                .any(|it| it.text() == "*" || is_meant(it.text()))
        };
        let (Some(api_version), Some(kind)) = (&read.api_version, &read.kind) else {
            return true;
        };
        // Only the server knows the plural, which may change the last letter.
        let stem = kind.to_lowercase();
        let stem = &stem[..stem.floor_char_boundary(stem.len().saturating_sub(1))];
        let namespace = read.namespace.as_deref().unwrap_or_default();
        (self.namespace.is_empty() || namespace.is_empty() || self.namespace == namespace)
            && has("apiGroups", &|it| it == split_api_version(api_version).0)
            && has("resources", &|it| it.starts_with(stem))
            && has("verbs", &|it| it == verb)
    }
}

/// `None` if the hub's bindings and roles are not all known.
fn grants<'a>(hub: &'a dyn Lookup, policy: Policy) -> Option<Vec<Grant<'a>>> {
    let mut grants = Vec::new();
    for kind in ["ClusterRoleBinding", "RoleBinding"] {
        for binding in hub
            .list(ObjectKind::new(RBAC_V1, kind), "")
            .ok()?
            .into_iter()
            .map(|it| &it.object)
        {
            if !binding["subjects"]
                .items()
                .iter()
                .any(|it| is_account(it, binding, policy))
            {
                continue;
            }
            let namespace = if kind == "RoleBinding" {
                binding.namespace()
            } else {
                ""
            };
            let reference = &binding["roleRef"];
            let home = if reference.object_kind() == "Role" {
                namespace
            } else {
                ""
            };
            let role = hub.get(
                ObjectKind::new(RBAC_V1, reference.object_kind()),
                home,
                reference["name"].text(),
            );
            let role = &role.ok()??.object;
            if role["rules"].is_empty() && !role["aggregationRule"].is_null() {
                return None;
            }
            grants.extend(
                role["rules"]
                    .items()
                    .iter()
                    .map(|rule| Grant { namespace, rule }),
            );
        }
    }
    Some(grants)
}

fn is_account(subject: &Node, binding: &Node, policy: Policy) -> bool {
    let (namespace, account) = (policy.namespace(), policy.service_account().text());
    let name = subject["name"].text();
    match subject.object_kind() {
        "ServiceAccount" => {
            name == account
                && subject["namespace"]
                    .non_empty()
                    .map_or(binding.namespace(), Node::text)
                    == namespace
        }
        "User" => name == format!("system:serviceaccount:{namespace}:{account}"),
        _ => {
            matches!(name, "system:authenticated" | "system:serviceaccounts")
                || name == format!("system:serviceaccounts:{namespace}")
        }
    }
}
