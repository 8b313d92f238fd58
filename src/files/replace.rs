//! Writing one file whole, and only where it was meant to go.

use std::fs::Permissions;
use std::io::{self, Write};
use std::path::Path;

use super::disk::Disk;
use super::git::repository_of;
use super::paths::display;

/// Replaces a file in one step, so that a reader sees all of the old one or all of the new.
pub fn replace(target: &Path, content: &[u8], permissions: Permissions) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target))?;
    file.write_all(content)?;
    file.as_file().set_permissions(permissions)?;
    file.persist(target)?;
    Ok(())
}

/// Refuses to write to an absolute path that is a link, or that has one on its way which lies in a
/// repository or below the resolved directory `start`. A pull request could lead the write anywhere.
pub fn refuse_links(start: &Path, target: &Path) -> io::Result<()> {
    for link in target.ancestors().filter(|it| it.is_symlink()) {
        let holder = link.parent().unwrap_or(link).canonicalize()?;
        // The system's own links, such as `/dev/stdout`, are how a pipe is named.
        if holder.starts_with("/dev") || holder.starts_with("/proc") {
            continue;
        }
        let is_checked_out =
            holder.starts_with(start) || repository_of(&Disk::default(), &holder).is_some();
        if link == target || is_checked_out {
            return Err(io::Error::other(format!("`{}` is a link", display(link))));
        }
    }
    Ok(())
}
