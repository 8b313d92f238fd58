//! The release of ACM that policies need, and the fields that the hub's release lacks. Functions that
//! it lacks are found when templates are resolved.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::api::actions::actions_in;
use crate::api::ocm::policy::Policy;
use crate::api::ocm::release::Release;
use crate::diagnostic::{Code, Diagnostic};
use crate::fleet::Fleet;
use crate::fleet::delivery::disables_templates;
use crate::project::Build;
use crate::template;

/// A release, and the first field or function in the sources that needs it.
#[derive(Serialize)]
pub struct NeededRelease {
    pub release: String,
    pub cause: String,
}

pub(super) fn check(fleet: &Fleet) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let Some(release) = fleet.snapshot.release else {
        return found;
    };
    for policy in fleet.policies.iter().map(|it| it.policy) {
        let fields = policy
            .templates()
            .flat_map(|it| Release::later_fields(it.object()));
        for (field, needed) in fields.filter(|it| it.1 > release) {
            let (message, help) = needed.lacking(&format!("the field `{}`", field.key), release);
            let error = Code::UnknownField.at(field.key_span, message).help(help);
            found.push(error.about_policies(vec![policy.full_name()]));
        }
    }
    found
}

/// `None` if every release will do.
pub(super) fn needed_by<'a>(builds: &'a [Build]) -> Option<NeededRelease> {
    let objects = builds
        .iter()
        .flat_map(|it| it.shipped.iter().chain(&it.sound));
    let policies = objects.filter_map(|it| Policy::of(&it.object));
    let (mut latest, mut words) = ((Release::FIRST, ""), FxHashSet::default());
    let mut note = |release: Release, cause: &'a str| {
        if release > latest.0 {
            latest = (release, cause);
        }
    };
    for policy in policies {
        for object in policy.templates().map(|it| it.object()) {
            for (field, release) in Release::later_fields(object) {
                note(release, &field.key);
            }
            let is_resolved = [!disables_templates(object), !disables_templates(policy.0)];
            object.walk(&mut |node| {
                for action in actions_in(node.text()).into_iter().flatten() {
                    let is_on_hub = action.is_for_hub();
                    for word in action.words {
                        if is_resolved[usize::from(is_on_hub)] && words.insert((word, is_on_hub)) {
                            let (release, cause) = release_of(word, is_on_hub);
                            note(release, cause);
                        }
                    }
                }
            });
        }
    }
    let (release, cause) = (latest.0.to_string(), latest.1.into());
    (latest.0 > Release::FIRST).then_some(NeededRelease { release, cause })
}

/// The result has the part of the word that needs the release.
fn release_of(word: &str, is_on_hub: bool) -> (Release, &str) {
    match word.strip_prefix('.').and_then(|it| it.split('.').next()) {
        Some(field) if !is_on_hub => (Release::of_context_field(field), &word[..=field.len()]),
        None if template::is_function(word) => (Release::of_function(word, is_on_hub), word),
        _ => (Release::FIRST, word),
    }
}
