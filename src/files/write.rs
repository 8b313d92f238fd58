//! Replacing files so that no reader sees half of one.

use std::fs::Permissions;
use std::io::Write;
use std::path::Path;

/// A finished file beside `target`, ready to be renamed over it.
pub fn staged(
    target: &Path,
    content: &[u8],
    permissions: Permissions,
) -> std::io::Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target))?;
    file.write_all(content)?;
    file.as_file().set_permissions(permissions)?;
    Ok(file)
}
