//! From a PolicyGenerator to its objects. Every way into the program comes through [`Engine::generate`].
//!
//! Policies are built independently, on all cores if there are many. Placements are then named and shared in one
//! ordered pass, so threads change no output.

mod binding;
mod direct;
mod expanders;
mod placement;
mod placement_file;
mod policy;
mod risks;
mod template;

pub use placement::standard_tolerations;

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::config::{self, Generator, PolicySet};
use crate::diagnostic::{Code, Report};
use crate::files::{Boundary, Files};
use crate::kustomize::Program;
use crate::manifest::Loader;
use crate::object::metadata;
use crate::yaml::Node;
use crate::{map, work};

/// Everything that generation needs from outside.
#[derive(Clone, Copy)]
pub struct Engine<'a> {
    pub files: &'a Files<'a>,
    pub program: &'a Program,
    /// A resolved directory whose files may be read besides those of the base directory.
    pub root: Option<&'a Path>,
}

impl Engine<'_> {
    /// The objects of a generator whose paths start at the resolved directory `base`; none if it has an error.
    pub fn generate(&self, document: &Node, base: &Path, report: &mut Report) -> Vec<Node> {
        let mut own = Report::default();
        let boundary = Boundary { base: base.into(), root: self.root.map(Into::into) };
        let loader = Loader::new(self.files, &boundary, self.program);
        let objects = config::resolve(document, &mut own).map(|generator| objects(&generator, &loader, &mut own));
        let allowed = config::allowed_warnings(document, &mut own);
        own.silence(&allowed);
        let objects = objects.filter(|_| !own.has_errors());
        report.append(own);
        objects.unwrap_or_default()
    }

    /// The objects of several generators, which may not give one name to different objects.
    pub fn generate_all(&self, documents: &[Node], base: &Path, report: &mut Report) -> Vec<Node> {
        let objects: Vec<Node> = documents.iter().flat_map(|document| self.generate(document, base, report)).collect();
        if documents.len() > 1 {
            check_distinct(&objects, report);
        }
        objects
    }
}

/// Reports each object that would overwrite a different one on the hub.
pub fn check_distinct(objects: &[Node], report: &mut Report) {
    let mut seen = FxHashMap::default();
    for object in objects.iter().filter(|object| !object.name().is_empty()) {
        if seen.insert(object.identity(), object).is_some_and(|earlier| earlier != object) {
            let error =
                Code::DuplicateName.at(object.span, format!("there is another, different {}", object.identity()));
            report.push(error.help("rename one, or the later would overwrite the earlier on the hub"));
        }
    }
}

fn objects(generator: &Generator, loader: &Loader, report: &mut Report) -> Vec<Node> {
    loader.prefetch(generator);
    let built = work::map(&generator.policies, work::MANY, |policy| {
        Report::gather(|report| policy::build(policy, generator, loader, report))
    });
    let mut objects = Vec::with_capacity(3 * built.len());
    for (policy, own) in built {
        objects.push(policy);
        report.append(own);
    }
    risks::check(generator, &objects, report);
    objects.extend(generator.sets.iter().map(|set| policy_set(set, generator)));
    let (placements, uses) = placement::place(generator, loader, report);
    objects.extend(placements);
    objects.extend(binding::bind(generator, uses, report));
    objects
}

fn policy_set(set: &PolicySet, generator: &Generator) -> Node {
    let object = map! {
        "apiVersion" => "policy.open-cluster-management.io/v1beta1",
        "kind" => "PolicySet",
        "metadata" => metadata(&set.name, &generator.namespace),
        "spec" => map! { "description" => &set.description, "policies" => Node::list(&set.members) },
    };
    object.at(set.name.span)
}
