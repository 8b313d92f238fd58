//! What a merge finds out on its way, besides the result.

use crate::diagnostic::{Code, Report};
use crate::yaml::Node;

#[derive(Default)]
pub(super) struct Notes {
    pub warnings: Report,
    /// Set where kustomize's own result is unknown or corrupt.
    pub is_inexact: bool,
    pub schema_use: SchemaUse,
}

impl Notes {
    /// Warns that this part of the patch has no effect.
    pub fn ignored(&mut self, patch: &Node, message: &str, help: &str) {
        self.warnings
            .push(Code::PatchIgnored.at(patch.span, message).help(help));
    }
}

/// What the user's schema did for one or more merges.
#[derive(Clone, Copy, Default)]
pub struct SchemaUse {
    pub describes_object: bool,
    /// Whether the schema gave the merge keys of a list in the patch.
    pub merged_list: bool,
    /// Whether the patch replaced a list of mappings, for want of merge keys.
    pub replaced_list: bool,
}

impl SchemaUse {
    pub fn add(&mut self, other: SchemaUse) {
        self.describes_object |= other.describes_object;
        self.merged_list |= other.merged_list;
        self.replaced_list |= other.replaced_list;
    }
}
