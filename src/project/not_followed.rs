//! Sources of policies in a form that is not built.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::files;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct NotFollowed {
    pub form: Form,
    /// A chart's directory, or a file.
    pub path: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Chart,
    PolicyGenTemplate,
    /// The configuration of any other kustomize plugin, in a build that has policies.
    Plugin,
}

impl Form {
    pub fn name(self) -> &'static str {
        match self {
            Self::Chart => "Helm chart",
            Self::PolicyGenTemplate => "PolicyGenTemplate",
            Self::Plugin => "plugin's configuration",
        }
    }
}

impl fmt::Display for NotFollowed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (form, path) = (self.form.name(), files::display(&self.path));
        write!(formatter, "the {form} `{path}`")
    }
}

impl NotFollowed {
    /// The directory that holds it, and usually all that it reads.
    pub fn directory(&self) -> &Path {
        match self.form {
            Form::Chart => &self.path,
            Form::PolicyGenTemplate | Form::Plugin => self.path.parent().unwrap_or(&self.path),
        }
    }

    /// Whether it may read a file from elsewhere, going by the names that such files usually have.
    pub fn may_read_elsewhere(&self, file: &Path) -> bool {
        let word = match self.form {
            Form::Chart => "values",
            Form::PolicyGenTemplate => "source-crs",
            Form::Plugin => return false,
        };
        file.to_string_lossy().to_lowercase().contains(word)
    }
}
