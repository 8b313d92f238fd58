//! Objects of one name from several sources.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Report};
use crate::yaml::Node;

/// Reports each object that would overwrite a different one on the hub.
pub fn check_distinct(objects: &[Node], report: &mut Report) {
    check_distinct_by(objects, Node::eq, report);
}

pub(super) fn check_distinct_by(
    objects: &[Node],
    is_same: fn(&Node, &Node) -> bool,
    report: &mut Report,
) {
    let mut seen = FxHashMap::default();
    for object in objects {
        if object.name().is_empty() {
            continue;
        }
        if let Some(earlier) = seen.insert(object.identity(), object)
            && !is_same(earlier, object)
        {
            let message = format!("there is another, different {}", object.identity());
            let help = "rename one, or the later would overwrite the earlier on the hub";
            let error = Code::DuplicateName.at(object.span, message).help(help);
            report.push(error.about_kind(object.object_kind()));
        }
    }
}
