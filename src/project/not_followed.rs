//! Sources of policies in a form that is not built.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::yaml::Node;
use crate::{files, kustomize};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct NotFollowed {
    pub form: Form,
    /// The directory of a chart or a submodule, or a file.
    pub path: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Chart,
    /// The configuration of any other kustomize plugin, in a build that has policies.
    Plugin,
    /// A file of another tool with a Policy in it, such as a Jinja or an OpenShift template.
    Template,
    /// One that is not checked out.
    Submodule,
}

impl Form {
    pub fn name(self) -> &'static str {
        match self {
            Self::Chart => "Helm chart",
            Self::Plugin => "plugin's configuration",
            Self::Template => "template of another tool",
            Self::Submodule => "missing submodule",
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
            Form::Chart | Form::Submodule => &self.path,
            _ => self.path.parent().unwrap_or(&self.path),
        }
    }

    /// Whether a YAML file from elsewhere may bear on it, given the documents of both its versions.
    pub fn may_go_by(&self, file: &Path, documents: &[Node]) -> bool {
        let has_word = |word| file.to_string_lossy().to_lowercase().contains(word);
        // Those of CI services and linters start with a dot.
        let is_hidden = file
            .iter()
            .any(|it| it.as_encoded_bytes().starts_with(b"."));
        let may_be_values = !is_hidden
            && !kustomize::is_file_name(file)
            && documents.iter().any(|it| it["kind"].is_null());
        // An Application or a kustomization names the chart that it gives values to.
        let names_it = |node: &Node| Path::new(node.text()).file_name() == self.path.file_name();
        match self.form {
            Form::Chart => {
                has_word("values") || may_be_values || documents.iter().any(|it| it.any(&names_it))
            }
            Form::Template => may_be_values,
            Form::Plugin | Form::Submodule => false,
        }
    }
}
