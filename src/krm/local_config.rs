//! Keeping a generator's sources away from `kpt live apply`.

use std::collections::BTreeSet;

use crate::diagnostic::{Code, Report};
use crate::kube::object::LOCAL_CONFIG;
use crate::yaml::Node;

/// Warns of the sources, given by their indexes, that would be sent to the hub.
pub(super) fn warn(items: &[Node], sources: &BTreeSet<usize>, report: &mut Report) {
    for &index in sources {
        let item = &items[index];
        // A placement is meant for the hub.
        if !item.is_local_config() && item.placement_kind().is_none() {
            let message = "`kpt live apply` would send this source to the hub";
            let help = format!("annotate it with `{LOCAL_CONFIG}: \"true\"`");
            report.push(Code::NotLocalConfig.at(item.span, message).help(help));
        }
    }
}
