//! Reading files, from disk or from anything else that looks like a tree, each once and within a
//! boundary.

mod boundary;
mod cache;
mod disk;
mod git;
pub(crate) mod interrupt;
mod paths;
mod replace;
mod text;
pub mod transaction;
mod tree;

pub use boundary::Boundary;
pub use cache::{Documents, Files};
pub use disk::{Disk, data_files_below, files_below};
pub use git::{is_in_git_directory, repository_of};
pub use paths::{
    display, has_data_extension, has_json_extension, has_yaml_extension, name_of, normalize,
    relative,
};
pub use replace::{refuse_links, replace};
pub use text::{
    MAX_FILE_BYTES, MAX_MANIFEST_VALUES, decode, read_bytes, read_limited, text_to_search,
};
pub use tree::{EntryKind, Resolved, Tree};
