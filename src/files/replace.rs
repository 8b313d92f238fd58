//! Writing one file whole.

use std::fs::Permissions;
use std::io::{self, Write};
use std::path::Path;

/// Replaces a file in one step, so that a reader sees all of the old one or all of the new.
pub fn replace(target: &Path, content: &[u8], permissions: Permissions) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target))?;
    file.write_all(content)?;
    file.as_file().set_permissions(permissions)?;
    file.persist(target)?;
    Ok(())
}
