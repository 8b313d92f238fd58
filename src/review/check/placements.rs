//! What keeps a final placement from selecting what it seems to say.

use crate::api::ocm::api::PlacementKind;
use crate::api::ocm::suspect::check_selectors;
use crate::diagnostic::{Code, Report};
use crate::fleet::placement;
use crate::project::Shipped;

pub(super) fn check(shipped: &Shipped, kind: PlacementKind, report: &mut Report) {
    let object = &shipped.object;
    if object.api_version() != kind.api_version() {
        let message = format!("a current hub serves no {} of this version", kind.name());
        let warning = Code::InvalidPlacement.at(object["apiVersion"].span, message);
        report.push(warning.help(format!("write `{}`", kind.api_version())));
    }
    let ((), suspect) = Report::gather(|report| check_selectors(object, report));
    if suspect.is_empty() {
        if let Some(mistake) = placement::invalidity(object) {
            report.push(mistake);
        }
        return;
    }
    // Generation has warned of these already, unless an overlay brought them in.
    let is_as_generated =
        shipped.generator().is_some() && object["spec"] == shipped.original()["spec"];
    if !is_as_generated {
        report.append(suspect);
    }
}
