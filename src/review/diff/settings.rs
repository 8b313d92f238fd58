//! What a change to the settings hides. Both versions are read with the new ones, as a directory
//! that is newly excluded would otherwise seem removed.

use std::path::Path;

use crate::diagnostic::Report;
use crate::files;
use crate::project::{self, Found, Workspace};

/// A sentence for each setting that differs and bears on the plan. Each side comes with its top.
pub fn doubts_of_settings(
    [(then, old_top), (now, new_top)]: [(&Workspace, &Path); 2],
) -> Vec<String> {
    let in_old = |path: &Path| Some(old_top.join(path.strip_prefix(new_top).ok()?));
    let (settings, mut doubts) = (&now.settings, Vec::new());
    let Some(earlier) = settings.of_copy(then.engine, old_top, new_top) else {
        return doubts;
    };
    for pattern in &settings.exclusions {
        if !earlier.exclusions.contains(pattern) {
            doubts.push(format!(
                "`{pattern}` is newly excluded, and was not compared."
            ));
        }
    }
    if earlier.hub_patterns != settings.hub_patterns {
        doubts.push(
            "The setting `hubs` differs, and both versions were planned with the new one.".into(),
        );
    }
    if earlier.release != settings.release {
        doubts.push(
            "The setting `acmVersion` differs, and both versions were planned with the new one."
                .into(),
        );
    }
    if !earlier.inventory.is_empty()
        && settings.inventory.is_empty()
        && settings.named_inventory.is_empty()
    {
        doubts.push("The settings no longer name an inventory.".into());
    }
    let as_it_was = Workspace::new(then.engine, then.start, earlier);
    let exports = settings.exports().filter_map(|it| in_old(it));
    for export in exports.filter_map(|it| then.engine.files.tree.resolve(&it).ok()) {
        let name = files::name_of(&files::relative(old_top, &export.path));
        let found = project::discover(&as_it_was, &[export], &mut Report::default());
        if found.iter().any(Found::holds_policies) {
            doubts.push(format!(
                "`{name}` had policies, but is now an export, and was not compared."
            ));
        }
    }
    doubts
}
