//! One object that a template names, against the live one.

use super::judgement::{Compliance, Related, ShownObject, Verb, Write};
use super::withheld::at_best;
use crate::api::admission::writes::KindSchema;
use crate::api::kube::immutable::are_all_known;
use crate::api::ocm::api::is_deleting;
use crate::api::ocm::configuration_policy::{ObjectTemplate, RecreateOption};
use crate::api::secret;
use crate::fleet::controller::{self, ObjectComparison, Remedy, ServerEffect, WantedObject};
use crate::fleet::snapshot::NAMESPACE;
use crate::template::{Lookup, ObjectKind};
use crate::yaml::Node;

/// What one entry of `object-templates` finds and writes, as it goes through its objects.
pub(super) struct Inspection<'a> {
    pub entry: ObjectTemplate<'a>,
    pub cluster: &'a dyn Lookup,
    pub shows_secrets: bool,
    pub related: Vec<Related>,
    pub writes: Vec<Write>,
}

/// The outcome of the full check.
struct Checked {
    comparison: ObjectComparison,
    /// Why the effect is unknown, where it is.
    doubt: &'static str,
    /// Whether the export leaves out values that decide the effect.
    lacks_values: bool,
    /// The field that differs whatever the lacking values are, if some are lacking.
    certain_field: Option<String>,
}

impl<'a> Inspection<'a> {
    pub fn relate(&mut self, object: &Node, compliance: Compliance, reason: impl Into<String>) {
        self.related.push(Related {
            subject: ShownObject::of(object, self.shows_secrets),
            compliance,
            reason: reason.into(),
            is_refused: false,
            target: object.identity(),
        });
    }

    fn write(&mut self, verb: Verb, wanted: &Node, object: Option<Node>) -> &mut Write {
        self.writes.push_mut(Write {
            verb,
            subject: ShownObject::of(wanted, self.shows_secrets),
            object,
            before: None,
            caveat: None,
            refusal: None,
            is_doubtful: false,
            may_recreate: false,
            refusal_of_new: None,
            target: wanted.identity(),
        })
    }

    pub fn named(&mut self, wanted: &Node, live: Option<&Node>) {
        match (live, self.entry.is_must_not_have()) {
            (None, true) => self.relate(wanted, Compliance::Compliant, "is absent, as it must be"),
            (Some(_), true) => {
                self.relate(wanted, Compliance::NonCompliant, "exists, but must not");
                self.write(Verb::Delete, wanted, None);
            }
            (None, false) => {
                self.relate(wanted, Compliance::NonCompliant, "is missing");
                self.create(wanted, false);
            }
            (Some(live), false) => {
                self.existing(&WantedObject::of(self.entry, wanted), wanted, live)
            }
        }
    }

    fn schema_of(&self, wanted: &Node) -> Option<KindSchema<'a>> {
        let kind = ObjectKind::new(wanted.api_version(), wanted.object_kind());
        KindSchema::of(wanted, self.cluster.definition(kind))
    }

    fn refusal_of_creation(&self, wanted: &Node, is_anew: bool) -> Option<String> {
        let refusal = controller::refusal_of_creation(wanted, self.schema_of(wanted), is_anew)?;
        Some(refusal.reason(wanted, self.shows_secrets))
    }

    fn create(&mut self, wanted: &Node, is_anew: bool) -> &mut Write {
        let namespace = wanted.namespace();
        let refusal = match self.cluster.get(NAMESPACE, "", namespace) {
            _ if namespace.is_empty() => None,
            Ok(None) => Some("its namespace does not exist"),
            Ok(Some(found)) if is_deleting(&found.object) => Some("its namespace is being deleted"),
            _ => None,
        };
        let refusal = refusal
            .map(String::from)
            .or_else(|| self.refusal_of_creation(wanted, is_anew));
        let write = self.write(Verb::Create, wanted, Some(wanted.clone()));
        write.refusal = refusal;
        write
    }

    /// The full check, and what enforcing does about its result.
    pub fn existing(&mut self, template: &WantedObject, wanted: &Node, live: &Node) {
        let wanted = &secret::mark_values(wanted);
        let live = &secret::mark_like(live, wanted);
        let mut checked = match check(template, wanted, live) {
            Ok(checked) => checked,
            Err(why) => {
                let reason = format!("cannot be compared: {why}");
                return self.relate(wanted, Compliance::NonCompliant, reason);
            }
        };
        let option = self.entry.recreate_option();
        let comparison = &mut checked.comparison;
        if comparison.effect != ServerEffect::Unchanged
            && let Some(schema) = self.schema_of(wanted)
        {
            let request = &comparison.request;
            if let Some(refusal) = controller::refusal_of_update(request, live, schema) {
                let recreates = refusal.is_invalid && option != RecreateOption::None;
                let why = refusal.reason(request, self.shows_secrets);
                return self.refuse_update(wanted, &why, recreates);
            }
            if comparison.effect == ServerEffect::Unknown && !checked.lacks_values {
                comparison.effect = controller::effect_by_schema(request, live, schema);
            }
        }
        let comparison = &checked.comparison;
        let remedy = comparison.remedy(live, option);
        let (compliance, reason) = describe(&checked, remedy, live);
        self.relate(wanted, compliance, reason);
        if let Some(related) = self.related.last_mut() {
            related.is_refused =
                matches!(remedy, Remedy::Refused(_)) && comparison.effect == ServerEffect::Changed;
        }

        let is_doubtful = comparison.effect == ServerEffect::Unknown;
        let refusal_of_new = match (remedy, option) {
            (Remedy::Update, RecreateOption::IfRequired) => self.refusal_of_creation(wanted, true),
            _ => None,
        };
        let caveat = if is_doubtful {
            Some("it is sent only if the object turns out to differ")
        } else if refusal_of_new.is_some() {
            Some(
                "if the server refuses it as invalid, the object is deleted, and cannot be created anew",
            )
        } else if remedy == Remedy::Update && option == RecreateOption::IfRequired {
            Some("if the server refuses it as invalid, the object is deleted and created anew")
        } else if remedy == Remedy::Update && comparison.request.any(&secret::is_withheld) {
            Some("it keeps values that the export leaves out")
        } else {
            None
        };
        match remedy {
            Remedy::Nothing | Remedy::Refused(_) => {}
            Remedy::Update => {
                let request = checked.comparison.request;
                let content = |object: &Node| object.without("metadata").without("status");
                let may_recreate = option == RecreateOption::IfRequired
                    && !are_all_known(live)
                    && content(&request) != content(live);
                let write = self.write(Verb::Update, wanted, Some(request));
                (write.before, write.caveat) = (Some(live.clone()), caveat);
                (write.is_doubtful, write.may_recreate) = (is_doubtful, may_recreate);
                write.refusal_of_new = refusal_of_new;
            }
            Remedy::Recreate => {
                let deletion = self.write(Verb::Delete, wanted, None);
                (deletion.caveat, deletion.is_doubtful) = (caveat, is_doubtful);
                self.create(wanted, true).caveat = caveat;
            }
        }
    }

    fn refuse_update(&mut self, wanted: &Node, why: &str, recreates: bool) {
        let reason = format!("cannot be updated, as {why}");
        self.relate(wanted, Compliance::NonCompliant, reason);
        if recreates {
            self.write(Verb::Delete, wanted, None);
            self.create(wanted, true);
        } else if let Some(related) = self.related.last_mut() {
            related.is_refused = true;
        }
    }
}

fn check(template: &WantedObject, wanted: &Node, live: &Node) -> Result<Checked, String> {
    let hoped = at_best(live, wanted);
    // The real value of a stand-in may be of the type that the live one has.
    let mut comparison = match (template.compare(live), &hoped) {
        (Err(_), Some(hoped)) => template.compare(hoped)?,
        (result, _) => result?,
    };
    let mut certain_field = None;
    comparison.request = secret::mark_like(&comparison.request, wanted);
    let mut doubt = "only the API server can tell whether it drops, defaults or respells that";
    let lacks_values = hoped.is_some();
    if let Some(hoped) = hoped {
        let best = template.compare(&hoped)?;
        comparison.effect = best.effect.max(ServerEffect::Unknown);
        comparison.status_matches = best.status_matches;
        doubt = secret::WHY_WITHHELD;
        let request = controller::stored(&secret::mark_like(&best.request, wanted), Some(&hoped));
        certain_field =
            Some(controller::differing_field(&request, &hoped)).filter(|it| !it.is_empty());
    }
    Ok(Checked {
        comparison,
        doubt,
        lacks_values,
        certain_field,
    })
}

fn describe(checked: &Checked, remedy: Remedy, live: &Node) -> (Compliance, String) {
    let ObjectComparison {
        request, effect, ..
    } = &checked.comparison;
    let field = |request: &Node| match controller::differing_field(request, live) {
        path if path.is_empty() => String::new(),
        path => format!(" in `{path}`"),
    };
    let stored_field = || field(&controller::stored(request, Some(live)));
    match (effect, remedy) {
        (ServerEffect::Changed, Remedy::Refused(field)) => (
            Compliance::NonCompliant,
            format!("differs in `{field}`, which cannot change without a `recreateOption`"),
        ),
        (ServerEffect::Changed, _) if let Some(field) = &checked.certain_field => {
            (Compliance::NonCompliant, format!("differs in `{field}`"))
        }
        (ServerEffect::Changed, _) => (
            Compliance::NonCompliant,
            format!("differs{}", stored_field()),
        ),
        _ if !checked.comparison.status_matches => {
            let field = field(&live.with("status", &request["status"]));
            let reason = format!("differs{field}, which enforcing does not write");
            (Compliance::NonCompliant, reason)
        }
        (ServerEffect::Unknown, _) => {
            let reason = format!("may differ{}: {}", stored_field(), checked.doubt);
            (Compliance::Undetermined, reason)
        }
        (ServerEffect::Unchanged, _) => (Compliance::Compliant, "is as specified".into()),
    }
}
