//! `dependencies` and `extraDependencies`.

use super::context::Context;
use crate::config::model::Dependency;
use crate::config::raw::{self, given};
use crate::diagnostic::{Code, Spanned};
use crate::ocm::api::{POLICY_V1, POLICY_V1BETA1};
use crate::yaml::{Str, Text};

pub(super) fn dependencies(
    context: &mut Context,
    field: &Option<Spanned<Vec<Spanned<raw::Dependency>>>>,
) -> Option<Vec<Dependency>> {
    Some(
        field
            .as_ref()?
            .iter()
            .filter_map(|raw| dependency(context, raw))
            .collect(),
    )
}

fn dependency(context: &mut Context, raw: &Spanned<raw::Dependency>) -> Option<Dependency> {
    let text = |field: &Option<Str>, default: &str| {
        given(field).map_or(default.into(), |text| text.value.clone())
    };
    let compliance = text(&context.word(&raw.compliance), "Compliant");
    let name = context
        .required(&raw.name, raw.span, "name")
        .inspect(|name| context.check_name(name, "dependency"))?;
    let written = text(&raw.kind, "Policy");
    let known = [
        "Policy",
        "PolicySet",
        "ConfigurationPolicy",
        "CertificatePolicy",
        "OperatorPolicy",
    ];
    let kind = known
        .into_iter()
        .find(|kind| kind.eq_ignore_ascii_case(&written))
        .map_or(written, Text::from);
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
    let own_namespace = (kind == "Policy").then(|| context.namespace.value.clone());
    let namespace = given(&raw.namespace)
        .map(|namespace| namespace.value.clone())
        .or(own_namespace);
    // A dependency on a version that is not served would be pending for ever.
    let served = if matches!(&*kind, "PolicySet" | "OperatorPolicy") {
        POLICY_V1BETA1
    } else {
        POLICY_V1
    };
    Some(Dependency {
        api_version: text(&raw.api_version, served),
        kind,
        name,
        namespace,
        compliance,
    })
}
