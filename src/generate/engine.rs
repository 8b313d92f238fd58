//! The way in: a document is resolved, its objects are built, and unwanted warnings are dropped.

use std::cell::RefCell;
use std::convert::identity;
use std::path::Path;

use super::distinct::{check_distinct, check_distinct_by};
use super::objects;
use crate::diagnostic::{Code, Report};
use crate::files::{Boundary, Files};
use crate::generate::config::{self, Generator};
use crate::generate::manifest::Loader;
use crate::kustomize::KustomizeProgram;
use crate::work;
use crate::yaml::{self, Node};

/// Everything that generation needs from outside.
#[derive(Clone, Copy)]
pub struct Engine<'a> {
    pub files: &'a Files<'a>,
    pub program: &'a KustomizeProgram,
    /// A resolved directory whose files may be read besides those of the base directory.
    pub root: Option<&'a Path>,
}

impl Engine<'_> {
    /// The objects of a generator whose paths start at the resolved directory `base`; none if it
    /// has an error.
    pub fn generate(&self, document: &Node, base: &Path, report: &mut Report) -> Vec<Node> {
        all_or_nothing(report, |report| self.generate_sound(document, base, report))
    }

    /// The same, but a mistake in a manifest or a placement costs only the objects that have it.
    pub fn generate_sound(&self, document: &Node, base: &Path, report: &mut Report) -> Vec<Node> {
        self.run(document, base, report, |generator, loader, report| {
            objects::build(generator, &loader, identity, report)
        })
    }

    /// The objects of several generators, which may not give one name to different objects.
    pub fn generate_all(&self, documents: &[Node], base: &Path, report: &mut Report) -> Vec<Node> {
        let objects = self.generate_each(documents, base, report);
        if documents.len() > 1 {
            check_distinct(&objects, report);
        }
        objects
    }

    /// The objects of the generators as YAML documents, for a run that will read no file again.
    pub fn generate_yaml(
        &self,
        documents: &[Node],
        base: &Path,
        report: &mut Report,
    ) -> Vec<String> {
        if let [document] = documents {
            // Printing each policy as soon as it is built lets the next reuse the memory of its
            // manifests. That saves a third of the peak memory of a large generator.
            return all_or_nothing(report, |report| {
                self.run(document, base, report, |generator, mut loader, report| {
                    loader.forget_after_single_use(generator);
                    objects::build(generator, &loader, print, report)
                })
            });
        }
        let objects = self.generate_each(documents, base, report);
        check_distinct_by(&objects, |a, b| yaml::emit(a) == yaml::emit(b), report);
        work::in_chunks(&objects, yaml::emit_document)
    }

    fn generate_each(&self, documents: &[Node], base: &Path, report: &mut Report) -> Vec<Node> {
        let mut objects = Vec::new();
        for document in documents {
            objects.extend(self.generate(document, base, report));
        }
        objects
    }

    fn run<T>(
        &self,
        document: &Node,
        base: &Path,
        report: &mut Report,
        build: impl for<'g> FnOnce(&'g Generator, Loader<'g>, &mut Report) -> Vec<T>,
    ) -> Vec<T> {
        let boundary = Boundary {
            base: base.into(),
            root: self.root.map(Into::into),
        };
        let mut own = Report::default();
        let mut objects = Vec::new();
        if let Some(generator) = config::resolve(document, &mut own) {
            let loader = Loader::new(self.files, &boundary, self.program);
            let is_valid = !own.has_errors();
            objects = build(&generator, loader, &mut own);
            if !is_valid {
                objects.clear();
            }
        }
        for diagnostic in own.iter_mut() {
            if diagnostic.code == Code::LimitExceeded {
                diagnostic.span = diagnostic.span.or(document.span);
            }
        }
        let allowed = config::allowed_warnings(document, &mut own);
        own.silence(&allowed);
        report.append(own);
        objects
    }
}

fn all_or_nothing<T>(report: &mut Report, generate: impl FnOnce(&mut Report) -> Vec<T>) -> Vec<T> {
    let (mut objects, own) = Report::gather(generate);
    if own.has_errors() {
        objects.clear();
    }
    report.append(own);
    objects
}

fn print(object: Node) -> String {
    thread_local! {
        static SCRATCH: RefCell<String> = const { RefCell::new(String::new()) };
    }
    SCRATCH.with_borrow_mut(|scratch| {
        scratch.clear();
        yaml::emit_document(&object, scratch);
        // Copying gives a small text an exact allocation; a large one is better moved.
        if scratch.len() < 1 << 20 {
            scratch.clone()
        } else {
            scratch.shrink_to_fit();
            std::mem::take(scratch)
        }
    })
}
