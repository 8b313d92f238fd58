//! Holding an object of the policy group against its CRD.

use crate::api::ocm::schema::PolicyKind;
use crate::api::schema::{self, Rules};
use crate::diagnostic::{Code, Report};
use crate::yaml::Node;

/// Whose API server the object is sent to.
#[derive(Clone, Copy, PartialEq)]
pub enum Server {
    Hub,
    /// The object is a template, so the hub's own templates in it are resolved first.
    Cluster,
}

pub fn validate(object: &Node, kind: &PolicyKind, server: Server, report: &mut Report) {
    let mut problems = Vec::new();
    if object.api_version() != kind.api_version {
        let problem = format!("it is not served as `{}`", object.api_version());
        let error = Code::InvalidValue.at(object["apiVersion"].span, problem);
        problems.push(error.help(format!("write `{}`", kind.api_version)));
    }
    let mut rules = Rules::EXACT;
    if server == Server::Cluster {
        rules.is_filled_later = |text| text.contains("{{hub");
    }
    let sent = object.without("status").at(object.span);
    problems.append(&mut schema::problems(&sent, kind.schema(), rules));
    let server = match server {
        Server::Hub => "the hub",
        Server::Cluster => "the managed cluster",
    };
    for mut error in problems {
        error.message = format!("{server} refuses this {}: {}", kind.name, error.message);
        report.push(error);
    }
}
