//! Which files a package's `.krmignore` keeps out of the items.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::diagnostic::Span;
use crate::files::Files;

pub struct IgnoreFile(Gitignore);

impl IgnoreFile {
    /// The patterns of the package in a directory. It need not have any.
    pub fn read(disk: &Files, package: &Path) -> Self {
        let file = disk.resolve(package, ".krmignore", Span::NONE);
        let bytes = file.and_then(|file| disk.bytes(&file, Span::NONE));
        let mut builder = GitignoreBuilder::new("");
        for line in String::from_utf8_lossy(&bytes.unwrap_or_default()).lines() {
            // kpt has accepted the file, so a pattern that is refused here is just skipped.
            builder.add_line(None, line.trim()).ok();
        }
        Self(builder.build().unwrap_or_else(|_| Gitignore::empty()))
    }

    /// Whether kpt ignores a file, which is given relative to the package.
    pub fn ignores(&self, file: &Path) -> bool {
        // kpt never looks inside a directory that it ignores.
        file.ancestors()
            .any(|path| self.matches(path, path != file))
    }

    /// Unlike git, kpt tries each pattern from every directory.
    fn matches(&self, path: &Path, is_directory: bool) -> bool {
        for skipped in 0..path.iter().count() {
            let tail: PathBuf = path.iter().skip(skipped).collect();
            if self.0.matched(tail, is_directory).is_ignore() {
                return true;
            }
        }
        false
    }
}
