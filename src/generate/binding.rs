//! PlacementBindings: one for each placement in use.

use compact_str::format_compact;
use rustc_hash::FxHashSet;

use super::naming::numbered;
use super::placement::{BindingRole, BindingSubject, PlacementUse, Uses};
use crate::api::kube::object::metadata;
use crate::api::ocm::api::{POLICY_GROUP, POLICY_V1};
use crate::diagnostic::{Code, Report, Result, Spanned};
use crate::generate::config::Generator;
use crate::map;
use crate::yaml::{Node, Str, Text};

pub(super) fn build(generator: &Generator, uses: &Uses, report: &mut Report) -> Vec<Node> {
    let mut bindings = Vec::with_capacity(uses.len());
    let mut names = FxHashSet::default();
    let (mut shared_placing, mut shared_enforcing) = (0, 0);
    for (&(role, _), used) in uses {
        let shared_so_far = match role {
            BindingRole::Place => &mut shared_placing,
            BindingRole::Enforce => &mut shared_enforcing,
        };
        let Some(name) = report.accept(name(generator, role, used, shared_so_far)) else {
            continue;
        };
        if !names.insert(name.value.clone()) {
            let error =
                Code::DuplicateName.at(name.span, format!("two bindings would be named `{name}`"));
            report.push(error.help("choose another name under `placementBindingDefaults`"));
        }
        bindings.push(binding(generator, &name, role, used));
    }
    bindings
}

fn binding(generator: &Generator, name: &Str, role: BindingRole, used: &PlacementUse) -> Node {
    let kind = generator.placement_kind;
    let enforces = role == BindingRole::Enforce;
    let binding = map! {
        "apiVersion" => Text::const_new(POLICY_V1),
        "bindingOverrides" => enforces.then(|| map! { "remediationAction" => "enforce" }),
        "kind" => "PlacementBinding",
        "metadata" => metadata(name, &generator.namespace),
        "placementRef" => map! {
            "apiGroup" => Text::const_new(kind.group()),
            "kind" => kind.name(),
            "name" => &used.placement,
        },
        "subFilter" => enforces.then_some("restricted"),
        "subjects" => Node::list(used.subjects.iter().map(subject_ref)),
    };
    binding.at(name.span)
}

fn subject_ref(subject: &BindingSubject) -> Node {
    map! {
        "apiGroup" => Text::const_new(POLICY_GROUP),
        "kind" => subject.kind,
        "name" => subject.name,
    }
}

fn name(
    generator: &Generator,
    role: BindingRole,
    used: &PlacementUse,
    shared_so_far: &mut usize,
) -> Result<Str> {
    let PlacementUse {
        placement,
        subjects,
    } = used;
    let (shared_name, field, suffix) = match role {
        BindingRole::Place => (&generator.binding_name, "name", ""),
        BindingRole::Enforce => (
            &generator.enforcement_binding_name,
            "enforcementName",
            "-enforcement",
        ),
    };
    match (&subjects[..], shared_name) {
        ([lone], _) if lone.kind == "Policy" || shared_name.is_none() => Ok(Spanned::new(
            format_compact!("binding-{}{suffix}", lone.name),
            lone.name.span,
        )),
        (_, Some(name)) => {
            *shared_so_far += 1;
            Ok(numbered(name, *shared_so_far))
        }
        _ => {
            let [first, second] = [subjects[0].name, subjects[1].name];
            let message = format!(
                "`{first}` and `{second}` share the placement `{placement}`, so their binding \
                 needs a name"
            );
            Err(Code::MissingField
                .at(second.span, message)
                .help(format!("set `placementBindingDefaults.{field}`")))
        }
    }
}
