//! Files that differ and may bear on a policy, although no build reads them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::diagnostic::Report;
use crate::files::{self, name_of};
use crate::project::{NotFollowed, Workspace};
use crate::yaml::Node;

/// The files of two versions. Paths between them are from their tops.
pub(super) struct Trees<'a> {
    pub workspace: &'a Workspace<'a>,
    pub tops: [&'a Path; 2],
}

impl Trees<'_> {
    pub fn differs(&self, path: &Path) -> bool {
        let tree = self.workspace.engine.files.tree;
        let [before, after] = self.tops.map(|top| {
            let file = tree.resolve(&top.join(path)).ok();
            tree.bytes(&file.filter(|it| it.path.starts_with(top))?)
                .ok()
        });
        before != after
    }

    /// The files of either version that are a path, or lie below it.
    pub fn files_below(&self, path: &Path) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        for top in self.tops {
            let root = self.workspace.engine.files.tree.resolve(&top.join(path));
            if let Some(root) = root.ok().filter(|it| it.path.starts_with(top)) {
                let below = files::files_below(&root.path, &mut Report::default());
                found.extend(below.iter().map(|file| files::relative(top, file)));
            }
        }
        found
    }

    /// A sentence for each source that is not followed and may have changed. `unread` has the YAML
    /// files below `paths` that differ and that no build reads, each with the documents of both versions.
    pub fn doubts(
        &self,
        sources: &BTreeSet<NotFollowed>,
        paths: &[PathBuf],
        unread: &[(PathBuf, Vec<Node>)],
    ) -> Vec<String> {
        let (mut doubts, mut said) = (Vec::new(), BTreeSet::new());
        let mut add = |source: &NotFollowed, file: &Path, how: &str| {
            if said.insert(file.to_path_buf()) {
                let (file, form, path) =
                    (file.display(), source.form.name(), name_of(&source.path));
                doubts.push(format!(
                    "`{file}` differs, but {how} the {form} `{path}`, which is not built."
                ));
            }
        };
        let is_meant = |file: &PathBuf| {
            paths.iter().any(|path| file.starts_with(path))
                && !self.workspace.settings.excludes(&self.tops[1].join(file))
        };
        for source in sources {
            let own = self.files_below(&source.path);
            let own = own.iter().filter(|it| is_meant(it) && !is_prose(it));
            for file in own.filter(|it| self.differs(it)) {
                add(source, file, "belongs to");
            }
        }
        for (file, documents) in unread {
            let near = sources.iter().find(|it| file.starts_with(it.directory()));
            if let Some(source) = near.or(sources.iter().find(|it| it.may_go_by(file, documents))) {
                add(source, file, "may be read by");
            }
        }
        if doubts.len() > MOST_FILES + 1 {
            let more = doubts.split_off(MOST_FILES).len();
            doubts.push(format!(
                "{more} more files differ that only such sources read."
            ));
        }
        doubts
    }
}

const MOST_FILES: usize = 5;

fn is_prose(file: &Path) -> bool {
    file.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("md"))
}
