//! What all the builds of one run share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::roots::Discovery;
use super::settings::{Settings, repository_boundary};
use crate::diagnostic::{Report, Span};
use crate::files::Boundary;
use crate::generate::Engine;
use crate::generate::gen_template::{self, SourceCrs};
use crate::kustomize::Graph;
use crate::work::Memo;
use crate::yaml::{Node, Text};

/// Where a run starts from. Both directories are resolved.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// The user named it with `-C`.
    Chosen(&'a Path),
    WorkingDirectory(&'a Path),
}

impl<'a> Start<'a> {
    pub fn directory(self) -> &'a Path {
        match self {
            Self::Chosen(directory) | Self::WorkingDirectory(directory) => directory,
        }
    }
}

/// What a generator gave.
pub(super) struct Output {
    generator: Node,
    /// Only some of them, if the report has an error.
    pub objects: Vec<Node>,
    pub report: Report,
}

pub struct Workspace<'a> {
    pub engine: Engine<'a>,
    pub graph: Graph<'a>,
    pub start: Start<'a>,
    pub settings: Settings,
    /// By the generator's place and name, and its base directory. Overlays often share a base that
    /// holds generators.
    outputs: Memo<(Span, Text, PathBuf), Arc<Output>>,
    pub(super) discoveries: Memo<Vec<PathBuf>, Arc<Discovery>>,
}

impl<'a> Workspace<'a> {
    pub fn new(engine: Engine<'a>, start: Start<'a>, settings: Settings) -> Self {
        Self {
            engine,
            graph: Graph::new(engine.files),
            start,
            settings,
            outputs: Memo::default(),
            discoveries: Memo::default(),
        }
    }

    /// For a PolicyGenTemplate that the kustomization in a resolved directory lists.
    pub fn source_crs<'s>(&'s self, base: &'s Path) -> SourceCrs<'s> {
        let start = self.start.directory();
        let repository = repository_boundary(self.engine, base).unwrap_or_else(|| Boundary {
            base: if base.starts_with(start) { start } else { base }.into(),
            root: self.engine.root.map(Into::into),
        });
        SourceCrs {
            files: self.engine.files,
            base,
            repository,
            of_image: self.settings.source_crs.as_deref(),
        }
    }

    /// Runs a generator from a resolved base directory.
    pub(super) fn generate(&self, generator: &Node, base: &Path) -> Arc<Output> {
        let run = || {
            let (objects, report) = Report::gather(|report| match generator.is_gen_template() {
                true => gen_template::generate(generator, &self.source_crs(base), report),
                false => self.engine.generate_sound(generator, base, report),
            });
            Arc::new(Output {
                generator: generator.clone(),
                objects,
                report,
            })
        };
        let key = (generator.span, generator.name().into(), base.into());
        let output = self.outputs.recursive(key, run);
        // A generator that a kustomization has patched keeps the place and the name of its file.
        if output.generator == *generator {
            output
        } else {
            run()
        }
    }
}
