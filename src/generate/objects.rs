//! All the objects of one generator.
//!
//! Policies are built independently, on all cores if there are many. Placements are named and
//! shared in one ordered pass beside that, so threads change no output.

use super::risks::{self, TemplateSummary};
use super::unused::Usage;
use super::{binding, placement, policy};
use crate::api::kube::object::metadata;
use crate::api::ocm::api::POLICY_V1BETA1;
use crate::api::secret;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::generate::config::{Generator, Policy, PolicySetConfig};
use crate::generate::manifest::Loader;
use crate::yaml::Node;
use crate::{map, work};

/// A finished policy, and what the checks over all policies need of it.
struct BuiltPolicy<T> {
    object: T,
    templates: Vec<TemplateSummary>,
    usage: Usage,
    report: Report,
}

/// The policies, sets, placements and bindings. Each goes through `finish` on the thread that built
/// it.
pub(super) fn build<T: Send>(
    generator: &Generator,
    loader: &Loader,
    finish: fn(Node) -> T,
    report: &mut Report,
) -> Vec<T> {
    loader.prefetch(generator);
    let build_policy = |policy: &Policy| {
        let (mut usage, mut report) = (Usage::default(), Report::default());
        let object = policy::build(policy, generator, loader, &mut usage, &mut report);
        secret::conceal(&mut report, std::slice::from_ref(&object));
        BuiltPolicy {
            templates: risks::summarize(&object),
            object: finish(object),
            usage,
            report,
        }
    };
    let mut others_report = Report::default();
    // Placements are named after policies and sets, so one repeated name would be reported three
    // times.
    let has_repeated_name = report.iter().any(|error| error.code == Code::DuplicateName);
    let build_others = || -> Vec<T> {
        if has_repeated_name {
            return Vec::new();
        }
        let others = sets_and_placements(generator, loader, &mut others_report);
        others.into_iter().map(finish).collect()
    };
    let is_many = generator.policies.len() >= work::MANY;
    let (others, policies) = work::both(is_many, build_others, || {
        work::map(&generator.policies, work::MANY, build_policy)
    });

    let mut summaries = Vec::with_capacity(policies.len());
    let mut objects = Vec::with_capacity(policies.len() + others.len());
    let mut usage = Usage::default();
    for policy in policies {
        // Without a file it only lacks something, but another mistake may have left it malformed.
        let is_harmless = |it: &Diagnostic| !it.is_error() || it.code == Code::UnreadableFile;
        if policy.report.iter().all(is_harmless) {
            objects.push(policy.object);
        }
        summaries.push(policy.templates);
        usage.append(policy.usage);
        report.append(policy.report);
    }
    usage.report(report);
    risks::check(generator, &summaries, report);
    if !others_report.has_errors() {
        objects.extend(others);
    }
    report.append(others_report);
    objects
}

/// The sets, the placements, and the bindings that join those to their subjects.
fn sets_and_placements(generator: &Generator, loader: &Loader, report: &mut Report) -> Vec<Node> {
    let mut objects = Vec::new();
    for set in &generator.sets {
        objects.push(policy_set(set, generator));
    }
    let (placements, uses) = placement::build(generator, loader, report);
    objects.extend(placements);
    objects.extend(binding::build(generator, &uses, report));
    objects
}

fn policy_set(set: &PolicySetConfig, generator: &Generator) -> Node {
    let object = map! {
        "apiVersion" => POLICY_V1BETA1,
        "kind" => "PolicySet",
        "metadata" => metadata(&set.name, &generator.namespace),
        "spec" => map! {
            "description" => &set.description,
            "policies" => Node::list(&set.members),
        },
    };
    object.at(set.name.span)
}
