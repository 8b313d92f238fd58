//! PlacementBindings: one for each placement in use.

use compact_str::format_compact;
use rustc_hash::FxHashSet;

use super::placement::{Role, Subject, Uses};
use super::template::numbered;
use crate::config::Generator;
use crate::diagnostic::{Code, Report, Result, Spanned};
use crate::kube::object::metadata;
use crate::map;
use crate::ocm::api::{POLICY_GROUP, POLICY_V1};
use crate::yaml::{Node, Str, Text};

pub(super) fn bind(generator: &Generator, uses: Uses, report: &mut Report) -> Vec<Node> {
    let mut bindings = Vec::with_capacity(uses.len());
    let mut names = FxHashSet::default();
    let mut shared_so_far = [0; 2];
    for ((role, placement), subjects) in &uses {
        let Some(name) = report.accept(name(
            generator,
            *role,
            placement,
            subjects,
            &mut shared_so_far[*role as usize],
        )) else {
            continue;
        };
        if !names.insert(name.value.clone()) {
            let error =
                Code::DuplicateName.at(name.span, format!("two bindings would be named `{name}`"));
            report.push(error.help("choose another name under `placementBindingDefaults`"));
        }
        let subject = |subject: &Subject| map! { "apiGroup" => Text::const_new(POLICY_GROUP), "kind" => subject.kind, "name" => subject.name };
        let (kind, enforces) = (generator.placement_kind, *role == Role::Enforce);
        let binding = map! {
            "apiVersion" => Text::const_new(POLICY_V1),
            "bindingOverrides" => enforces.then(|| map! { "remediationAction" => "enforce" }),
            "kind" => "PlacementBinding",
            "metadata" => metadata(&name, &generator.namespace),
            "placementRef" => map! { "apiGroup" => Text::const_new(kind.group()), "kind" => kind.name(), "name" => placement },
            "subFilter" => enforces.then_some("restricted"),
            "subjects" => Node::list(subjects.iter().map(subject)),
        };
        bindings.push(binding.at(name.span));
    }
    bindings
}

fn name(
    generator: &Generator,
    role: Role,
    placement: &str,
    subjects: &[Subject],
    shared_so_far: &mut usize,
) -> Result<Str> {
    let (shared_name, field, suffix) = match role {
        Role::Place => (&generator.binding_name, "name", ""),
        Role::Enforce => (
            &generator.enforcement_binding_name,
            "enforcementName",
            "-enforcement",
        ),
    };
    match (subjects, shared_name) {
        ([lone], _) if lone.kind == "Policy" || shared_name.is_none() => Ok(Spanned::new(
            format_compact!("binding-{}{suffix}", lone.name),
            lone.name.span,
        )),
        (_, Some(name)) => {
            *shared_so_far += 1;
            Ok(Spanned::new(numbered(name, *shared_so_far), name.span))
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
