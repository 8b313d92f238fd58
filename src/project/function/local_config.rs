//! Keeping the generators' sources away from `kpt live apply`.

use std::collections::BTreeSet;

use crate::api::kube::object::LOCAL_CONFIG;
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::{self, Node};

const OPTION: &str = "annotate-sources";

/// Whether the function is to annotate the sources instead of rendering. kpt passes the words
/// after `--` as a ConfigMap.
pub(super) fn is_asked_to_annotate(function_config: &Node) -> bool {
    yaml::boolean(function_config["data"][OPTION].text()) == Some(true)
}

/// Whether a source would be sent to the hub although nobody chose that.
pub(super) fn is_exposed(source: &Node) -> bool {
    // A placement is meant for the hub.
    source.annotations().get(LOCAL_CONFIG).is_none() && source.placement_kind().is_none()
}

/// The one warning for all the exposed items, since one command mends them all.
pub(super) fn warning(items: &[Node], exposed: &BTreeSet<usize>) -> Option<Diagnostic> {
    let first = &items[*exposed.first()?];
    let which = match exposed.len() - 1 {
        0 => "this source".into(),
        more => format!("this source and {more} more"),
    };
    let message = format!("`kpt live apply` would send {which} to the hub");
    let help = format!(
        "annotate each source with `{LOCAL_CONFIG}: \"true\"`, as \
         `kpt fn eval --exec policy-generator -- {OPTION}=true` does"
    );
    Some(Code::NotLocalConfig.at(first.span, message).help(help))
}
