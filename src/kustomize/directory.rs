//! Reading what a kustomization names, under `RestrictionRootOnly` (kustomize v5.8.1).

use std::path::Path;

use super::entry::is_remote;
use super::settings::BuildSettings;
use super::stop::{Stop, hand_over};
use crate::diagnostic::{Code, Span};
use crate::files::{Documents, Files, Resolved};
use crate::yaml::Node;

/// The directory of a kustomization.
#[derive(Clone, Copy)]
pub(super) struct Directory<'a> {
    pub files: &'a Files<'a>,
    pub settings: &'a BuildSettings,
    pub path: &'a Path,
}

impl Directory<'_> {
    pub fn locate(&self, entry: &Node) -> Result<Resolved, Stop> {
        if is_remote(entry.text()) {
            return hand_over(entry.span, "a remote resource");
        }
        Ok(self.files.resolve(self.path, entry.text(), entry.span)?)
    }

    pub fn documents(&self, entry: &Node) -> Result<Documents, Stop> {
        self.documents_in(&self.locate(entry)?, entry)
    }

    /// [`Self::documents`] for an entry that has been located.
    pub fn documents_in(&self, file: &Resolved, entry: &Node) -> Result<Documents, Stop> {
        self.check_within(file, entry)?;
        Ok(self.files.documents(file, entry.span)?)
    }

    /// A file of settings, as opposed to objects.
    pub fn settings_file(&self, entry: &Node) -> Result<Node, Stop> {
        let file = self.locate(entry)?;
        self.check_within(&file, entry)?;
        self.only_document(&file, entry.span)
    }

    /// kustomize reads settings with a parser that allows a key twice and skips later documents.
    pub fn only_document(&self, file: &Resolved, span: Span) -> Result<Node, Stop> {
        match self.files.documents(file, span).as_deref() {
            Ok([document]) => Ok(document.clone()),
            Ok(_) => hand_over(span, "a file of settings that is not one document"),
            Err(error) if error.code == Code::DuplicateKey => {
                hand_over(error.span, "a key that is set twice")
            }
            Err(error) => Err(error.clone().into()),
        }
    }

    pub fn bytes(&self, entry: &Node) -> Result<Vec<u8>, Stop> {
        let file = self.locate(entry)?;
        self.check_within(&file, entry)?;
        Ok(self.files.bytes(&file, entry.span)?)
    }

    fn check_within(&self, file: &Resolved, entry: &Node) -> Result<(), Stop> {
        if self.settings.load_anywhere || file.path.starts_with(self.path) {
            return Ok(());
        }
        let message = format!(
            "kustomize reads no file outside the kustomization's directory: `{}`",
            entry.text()
        );
        let help = "make its directory a base, or set POLICY_GEN_DISABLE_LOAD_RESTRICTORS=true";
        let error = Code::OutsideBoundary.at(entry.span, message);
        Err(error.help(help).into())
    }
}
