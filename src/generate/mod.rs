//! From a PolicyGenerator to its objects. Every way into the program comes through
//! [`Engine::generate_all`].
//!
//! Policies are built independently, on all cores if there are many. Placements are named and
//! shared in one ordered pass beside that, so threads change no output.

mod action;
mod binding;
mod direct;
mod expanders;
mod form;
mod placement;
mod placement_file;
mod policy;
mod risks;
mod template;
mod unused;
mod wrapping;

pub use form::{Form, Printed};
pub use placement::standard_tolerations;

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::config::{self, Generator, PolicySet};
use crate::diagnostic::{Code, Report};
use crate::files::{Boundary, Files};
use crate::kube::object::metadata;
use crate::kustomize::Program;
use crate::manifest::Loader;
use crate::ocm::api::POLICY_V1BETA1;
use crate::yaml::Node;
use crate::{map, work};
use unused::Usage;

/// Everything that generation needs from outside.
#[derive(Clone, Copy)]
pub struct Engine<'a> {
    pub files: &'a Files<'a>,
    pub program: &'a Program,
    /// A resolved directory whose files may be read besides those of the base directory.
    pub root: Option<&'a Path>,
}

impl Engine<'_> {
    /// The objects of a generator whose paths start at the resolved directory `base`; none if it
    /// has an error.
    pub fn generate(&self, document: &Node, base: &Path, report: &mut Report) -> Vec<Node> {
        self.generate_all(std::slice::from_ref(document), base, report)
    }

    /// The objects of several generators, which may not give one name to different objects.
    pub fn generate_all<F: Form>(
        &self,
        documents: &[Node],
        base: &Path,
        report: &mut Report,
    ) -> Vec<F> {
        let boundary = Boundary {
            base: base.into(),
            root: self.root.map(Into::into),
        };
        let generate = |document: &Node| {
            let mut own = Report::default();
            let objects = config::resolve(document, &mut own).map(|generator| {
                let loader = Loader::new(
                    self.files,
                    &boundary,
                    self.program,
                    &generator,
                    F::KEEPS_TREES || documents.len() > 1,
                );
                objects(&generator, &loader, &mut own)
            });
            let allowed = config::allowed_warnings(document, &mut own);
            own.silence(&allowed);
            let objects = objects.filter(|_| !own.has_errors());
            report.append(own);
            objects.unwrap_or_default()
        };
        let objects: Vec<F> = documents.iter().flat_map(generate).collect();
        if documents.len() > 1 {
            check_distinct(&objects, report);
        }
        objects
    }
}

/// Reports each object that would overwrite a different one on the hub.
pub fn check_distinct<F: Form>(objects: &[F], report: &mut Report) {
    let mut seen = FxHashMap::default();
    for object in objects
        .iter()
        .filter(|object| !object.header().name().is_empty())
    {
        let header = object.header();
        if seen
            .insert(header.identity(), object)
            .is_some_and(|earlier| earlier != object)
        {
            let error = Code::DuplicateName.at(
                header.span,
                format!("there is another, different {}", header.identity()),
            );
            report.push(
                error.help("rename one, or the later would overwrite the earlier on the hub"),
            );
        }
    }
}

fn objects<F: Form>(generator: &Generator, loader: &Loader, report: &mut Report) -> Vec<F> {
    loader.prefetch(generator);
    let build = |policy: &_| {
        let (mut usage, mut report) = (Usage::default(), Report::default());
        let object = policy::build(policy, generator, loader, &mut usage, &mut report);
        (risks::outline(&object), F::of(object), usage, report)
    };
    let place = || {
        Report::gather(|report| {
            let (placements, uses) = placement::place(generator, loader, report);
            let bindings = binding::bind(generator, uses, report);
            let sets = generator.sets.iter().map(|set| policy_set(set, generator));
            sets.chain(placements)
                .chain(bindings)
                .map(F::of)
                .collect::<Vec<_>>()
        })
    };
    let is_many = generator.policies.len() >= work::MANY;
    let ((others, placing_report), built) = work::both(is_many, place, || {
        work::map(&generator.policies, work::MANY, build)
    });
    let mut outlines = Vec::with_capacity(built.len());
    let mut objects = Vec::with_capacity(built.len() + others.len());
    let mut usage = Usage::default();
    for (outline, object, own_usage, own) in built {
        usage.append(own_usage);
        outlines.push(outline);
        objects.push(object);
        report.append(own);
    }
    usage.report(report);
    risks::check(generator, &outlines, report);
    report.append(placing_report);
    objects.extend(others);
    objects
}

fn policy_set(set: &PolicySet, generator: &Generator) -> Node {
    let object = map! {
        "apiVersion" => POLICY_V1BETA1,
        "kind" => "PolicySet",
        "metadata" => metadata(&set.name, &generator.namespace),
        "spec" => map! { "description" => &set.description, "policies" => Node::list(&set.members) },
    };
    object.at(set.name.span)
}
