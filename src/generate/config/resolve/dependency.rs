//! `dependencies` and `extraDependencies`.

use std::sync::Arc;

use super::context::ResolveContext;
use crate::api::ocm::api::{POLICY_V1, POLICY_V1BETA1};
use crate::diagnostic::{Code, Spanned};
use crate::generate::config::model::DependencyConfig;
use crate::generate::config::raw::{self, given};
use crate::yaml::{Str, Text};

pub(super) fn dependencies(
    context: &mut ResolveContext,
    list: &[Spanned<raw::Dependency>],
) -> Arc<[DependencyConfig]> {
    let mut dependencies = Vec::new();
    for raw in list {
        dependencies.extend(dependency(context, raw));
    }
    dependencies.into()
}

fn dependency(
    context: &mut ResolveContext,
    raw: &Spanned<raw::Dependency>,
) -> Option<DependencyConfig> {
    let text = |field: &Option<Str>, default: &str| {
        given(field).map_or(default.into(), |text| text.value.clone())
    };
    let compliance = text(&context.word(&raw.compliance), "Compliant");
    let name = context.required_name(&raw.name, raw.span, "dependency")?;
    let kind = corrected_kind(text(&raw.kind, "Policy"));
    if let Some(namespace) = given(&raw.namespace)
        && matches!(&*kind, "ConfigurationPolicy" | "CertificatePolicy")
    {
        let message = format!("the hub refuses a namespace on a dependency of kind {kind}");
        context.report.push(
            Code::InvalidValue
                .at(namespace.span, message)
                .help("remove `namespace`"),
        );
    }
    let namespace = match given(&raw.namespace) {
        Some(written) => Some(written.value.clone()),
        None if kind == "Policy" => Some(context.namespace.value.clone()),
        None => None,
    };
    // A dependency on a version that is not served would be pending for ever.
    let served = if matches!(&*kind, "PolicySet" | "OperatorPolicy") {
        POLICY_V1BETA1
    } else {
        POLICY_V1
    };
    Some(DependencyConfig {
        api_version: text(&raw.api_version, served),
        kind,
        name,
        namespace,
        compliance,
    })
}

/// One of OCM's kinds in its own letter case, or any other as it was written.
fn corrected_kind(written: Text) -> Text {
    let known = [
        "Policy",
        "PolicySet",
        "ConfigurationPolicy",
        "CertificatePolicy",
        "OperatorPolicy",
    ];
    for kind in known {
        if kind.eq_ignore_ascii_case(&written) {
            return kind.into();
        }
    }
    written
}
