//! What is built, and what comes of it.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Report, Span};
use crate::files;
use crate::kustomize::Origin;
use crate::yaml::Node;

/// Something that is applied to a hub as a whole. Its paths are resolved.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// A directory with a kustomization.
    Kustomization(PathBuf),
    /// A file of generators or finished objects, or the generator files of one kpt package.
    Files(Vec<PathBuf>),
}

impl Root {
    /// Its path as the user would type it.
    pub fn name(&self) -> String {
        files::display(self.path())
    }

    /// Its directory, or the first of its files.
    pub fn path(&self) -> &Path {
        match self {
            Self::Kustomization(directory) => directory,
            Self::Files(paths) => paths.first().map_or(Path::new(""), |path| path),
        }
    }
}

/// An object as the hub gets it.
pub struct Shipped {
    pub object: Node,
    /// `None` if the real kustomize built it, unless it has been traced.
    pub origin: Option<Origin>,
}

impl Shipped {
    /// An object that no kustomization has touched.
    pub(super) fn unchanged(object: Node, generator: Option<&Node>) -> Self {
        let origin = Origin {
            object: object.clone(),
            generator: generator.cloned(),
        };
        Self {
            object,
            origin: Some(origin),
        }
    }

    /// The object before any kustomization changed it, as far as that is known.
    pub fn original(&self) -> &Node {
        self.origin
            .as_ref()
            .map_or(&self.object, |origin| &origin.object)
    }

    pub fn generator(&self) -> Option<&Node> {
        self.origin.as_ref()?.generator.as_ref()
    }

    /// Where the user named it.
    pub fn span(&self) -> Span {
        self.original()["metadata"]["name"]
            .span
            .or(self.object.span)
    }
}

/// What a root ships.
#[derive(Default)]
pub struct Build {
    /// Empty if the report has an error.
    pub shipped: Vec<Shipped>,
    pub report: Report,
}

impl Build {
    pub(super) fn new(mut shipped: Vec<Shipped>, report: Report) -> Self {
        if report.has_errors() {
            shipped.clear();
        }
        Self { shipped, report }
    }

    /// The objects, with the diagnostics moved into `report`.
    pub fn into_objects(self, report: &mut Report) -> Vec<Node> {
        report.append(self.report);
        self.shipped
            .into_iter()
            .map(|shipped| shipped.object)
            .collect()
    }
}
