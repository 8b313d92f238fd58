//! Finding the files that a PolicyGenTemplate names.

use std::path::Path;

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::files::{self, Boundary, Files, Resolved};
use crate::yaml::Str;

pub const SOURCE_CRS: &str = "source-crs";

pub struct SourceCrs<'a> {
    pub files: &'a Files<'a>,
    /// The directory of the kustomization that lists the template.
    pub base: &'a Path,
    /// What a name with `..` may lead to.
    pub repository: Boundary,
    /// The directory that stands for the image's `source-crs`.
    pub of_image: Option<&'a Path>,
}

impl SourceCrs<'_> {
    pub fn find(&self, name: &Str) -> Result<Resolved> {
        // The plugin joins the paths as text, so a name that starts with `/` is within the directory too.
        let below =
            |directory: &Path| files::normalize(&directory.join(name.trim_start_matches('/')));
        let own = self.files.tree.resolve(&below(&self.base.join(SOURCE_CRS)));
        let found = own
            .ok()
            .or_else(|| self.files.tree.resolve(&below(self.of_image?)).ok());
        let Some(found) = found else {
            return Err(self.missing(name));
        };
        if !self.of_image.is_some_and(|it| found.path.starts_with(it)) {
            self.repository
                .check_in_repository(&found.path, Path::new(&***name), name.span)?;
        }
        // This refuses what lies in `.git`.
        self.files.resolve(self.base, &found.path, name.span)
    }

    fn missing(&self, name: &Str) -> Diagnostic {
        if let Some(directory) = self.of_image {
            let message = format!(
                "`{name}` is neither in `{SOURCE_CRS}` beside the kustomization nor in `{}`",
                files::display(directory)
            );
            return Code::UnreadableFile
                .at(name.span, message)
                .help("check its name, and the release of that directory");
        }
        let message = format!(
            "a source is not in `{SOURCE_CRS}` beside the kustomization, and the ZTP image's files are not given"
        );
        let help = format!(
            "if `{name}` comes with the image, get its files with `podman run --rm --log-driver=none IMAGE extract /home/ztp --tar | tar x`, \
            where IMAGE is your release's ztp-site-generate; then name their `{SOURCE_CRS}` as `sourceCrs` in the settings, or with `--source-crs`"
        );
        Code::UnreadableFile
            .at(name.span, message)
            .help(help)
            .said_once()
    }
}
