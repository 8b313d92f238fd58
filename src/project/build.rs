//! What one root ships. Every command that reviews policies starts from this type.

use rustc_hash::FxHashMap;

use super::found::Found;
use super::root::Root;
use super::shipped::Shipped;
use crate::api::ocm::borrowed::Borrowed;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::yaml::Node;

/// Objects that are applied to a hub together.
pub struct Build {
    /// Its root, and what was found in its files without building them.
    pub found: Found,
    /// What tells it from the other builds of the run; empty if there is no other.
    pub label: String,
    /// Empty if the report has an error.
    pub shipped: Vec<Shipped>,
    /// The same objects without their origins.
    pub objects: Vec<Node>,
    /// What it takes from other builds. It is empty until the builds are put on a hub.
    pub borrowed: Borrowed,
    /// If it has failed, the objects that its errors do not bear on.
    pub sound: Vec<Shipped>,
    pub report: Report,
    /// An error for each generator of another plugin, whose objects it lacks. They are for the
    /// commands that need all objects to report.
    pub other_plugins: Vec<Diagnostic>,
}

impl Build {
    pub(super) fn new(root: &Root, mut shipped: Vec<Shipped>, report: Report) -> Self {
        let mut sound = Vec::new();
        if report.has_errors() {
            sound = std::mem::take(&mut shipped);
        }
        // An object may lack what a failed patch would have given it.
        if report.iter().any(|error| error.code == Code::InvalidPatch) {
            sound.clear();
        }
        Self {
            found: Found::new(root.clone()),
            label: String::new(),
            objects: Vec::from_iter(shipped.iter().map(|each| each.object.clone())),
            shipped,
            borrowed: Borrowed::default(),
            sound,
            report,
            other_plugins: Vec::new(),
        }
    }

    /// A build of no file, to which sources can be added.
    pub fn empty() -> Self {
        Self::new(&Root::PIPE, Vec::new(), Report::default())
    }

    pub fn add(&mut self, other: &Build) {
        self.shipped.extend_from_slice(&other.shipped);
        self.objects.extend_from_slice(&other.objects);
        self.other_plugins.extend_from_slice(&other.other_plugins);
    }

    pub fn root(&self) -> &Root {
        &self.found.root
    }

    pub fn has_failed(&self) -> bool {
        self.report.has_errors()
    }

    /// Reports it as an error if it lacks the objects of another plugin.
    pub fn require_whole(&self, report: &mut Report) {
        for error in &self.other_plugins {
            report.push(error.clone());
        }
    }

    /// All its objects, with the diagnostics moved into `report`.
    pub fn into_objects(self, report: &mut Report) -> Vec<Node> {
        self.require_whole(report);
        report.append(self.report);
        self.objects
    }

    /// Some diagnostics on its policies, less the warnings that one of their policies allows. One
    /// that has no place gets that of its last policy.
    pub fn without_allowed(&self, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
        if diagnostics.is_empty() {
            return diagnostics;
        }
        let mut by_name = FxHashMap::default();
        for each in self.shipped.iter().chain(&self.sound) {
            by_name.extend(Policy::of(&each.object).map(|policy| (policy.full_name(), each)));
        }
        diagnostics.retain_mut(|diagnostic| {
            let names = diagnostic.details.policies.iter();
            let policies = Vec::from_iter(names.filter_map(|name| by_name.get(name)));
            if let Some(last) = policies.last() {
                diagnostic.span = diagnostic.span.or(last.span());
            }
            !policies.iter().any(|policy| policy.allows(diagnostic))
        });
        diagnostics
    }
}
