//! Arithmetic on paths.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

/// A path without `.` and `..`, as if it held no links.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() || normal.has_root() => {
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    normal
}

/// The way from one resolved directory to a resolved path.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let common = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(common).map(|_| Component::ParentDir);
    up.chain(to.components().skip(common)).collect()
}

pub(super) fn working_directory() -> &'static Path {
    static DIRECTORY: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    &DIRECTORY
}

/// A resolved path from the working directory, where it lies below that. The system then has fewer
/// steps to look up.
pub(super) fn shortest(path: &Path) -> &Path {
    // Comparing bytes is much quicker than comparing components, and resolved paths have one
    // spelling.
    match path
        .as_os_str()
        .as_bytes()
        .strip_prefix(working_directory().as_os_str().as_bytes())
    {
        Some([]) => Path::new("."),
        Some([b'/', rest @ ..]) if working_directory().is_absolute() => {
            Path::new(OsStr::from_bytes(rest))
        }
        _ => path,
    }
}

/// A resolved path as the user would type it.
pub fn display(path: &Path) -> String {
    shortest(path).to_string_lossy().into()
}

/// A path from some top, which is `.` for the top itself.
pub fn name_of(path: &Path) -> String {
    match path.to_string_lossy() {
        text if text.is_empty() => ".".into(),
        text => text.into(),
    }
}

/// Whether a name ends in `.yaml` or `.yml`, in lower case.
pub fn has_yaml_extension(path: impl AsRef<Path>) -> bool {
    let name = path.as_ref().as_os_str().as_encoded_bytes();
    name.ends_with(b".yaml") || name.ends_with(b".yml")
}

/// Whether a name ends in `.yaml`, `.yml` or `.json`, in any letter case.
pub fn has_data_extension(path: &Path) -> bool {
    has_yaml_extension(path.as_os_str().to_ascii_lowercase()) || has_json_extension(path)
}

pub fn has_json_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_shortened_without_the_disk() {
        assert_eq!(normalize(Path::new("/a/./b/../../../c")), Path::new("/c"));
        assert_eq!(normalize(Path::new("../a/../../b")), Path::new("../../b"));
        assert_eq!(
            relative(Path::new("/a/b"), Path::new("/a/c/d")),
            Path::new("../c/d")
        );
    }
}
