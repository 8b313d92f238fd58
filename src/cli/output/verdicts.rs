//! What `dry-run` prints.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::text::{count, doubt_lines, in_build, line};
use super::update::update_lines;
use crate::api::secret;
use crate::diagnostic::{Code, Finding};
use crate::fleet::Doubt;
use crate::fleet::compliance::{Compliance, Related, ShownObject, Verb, Write};
use crate::review::dry_run::Verdict;
use crate::work;
use crate::yaml::{Node, Text};

/// Text lists this many objects that no write accounts for; JSON lists all.
const MOST_RELATED: usize = 20;

#[derive(Clone, Copy)]
pub struct Printer {
    pub shows_secrets: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    diagnostics: &'a [Finding],
    undetermined: &'a [Doubt],
    results: Vec<JsonResult<'a>>,
}

#[derive(Serialize)]
struct JsonResult<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    build: &'a str,
    cluster: &'a str,
    policy: &'a str,
    kind: &'a str,
    template: &'a str,
    enforced: Option<bool>,
    compliance: Compliance,
    reason: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    undetermined: &'a [String],
    related: Vec<JsonRelated<'a>>,
    writes: Vec<JsonWrite<'a>>,
}

#[derive(Serialize)]
struct JsonRelated<'a> {
    #[serde(flatten)]
    subject: &'a ShownObject,
    compliant: Option<bool>,
    reason: &'a str,
}

#[derive(Serialize)]
struct JsonWrite<'a> {
    verb: Verb,
    #[serde(flatten)]
    subject: &'a ShownObject,
    object: Option<Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    caveat: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<&'a str>,
}

impl Printer {
    pub fn json<'a>(
        self,
        verdicts: &'a [Verdict],
        diagnostics: &'a [Finding],
        undetermined: &'a [Doubt],
    ) -> impl Serialize {
        Json {
            diagnostics,
            undetermined,
            results: verdicts.iter().map(|it| self.result_json(it)).collect(),
        }
    }

    fn result_json(self, verdict: &Verdict) -> JsonResult<'_> {
        let judgement = &verdict.judgement;
        let related = judgement.related.iter().map(|related| JsonRelated {
            subject: &related.subject,
            compliant: match related.compliance {
                Compliance::Undetermined => None,
                known => Some(known == Compliance::Compliant),
            },
            reason: &related.reason,
        });
        let writes = judgement.writes.iter().map(|write| JsonWrite {
            verb: write.verb,
            subject: &write.subject,
            object: match &write.object {
                Some(object) if !self.shows_secrets => Some(secret::mark_and_hide(object)),
                object => object.clone(),
            },
            caveat: write.caveat,
            refused: write.refusal,
        });
        JsonResult {
            build: &verdict.build,
            cluster: &verdict.cluster,
            policy: &verdict.policy,
            kind: &verdict.kind,
            template: &verdict.template,
            enforced: verdict.is_enforced,
            compliance: judgement.compliance,
            reason: &judgement.reason,
            undetermined: &judgement.doubts,
            related: related.collect(),
            writes: writes.collect(),
        }
    }

    /// The verdicts are in the order of `clusters`.
    pub fn text<'a>(
        self,
        clusters: impl Iterator<Item = &'a Text>,
        verdicts: &[Verdict],
        doubts: &[Doubt],
    ) -> Vec<String> {
        let (mut parts, mut rest) = (Vec::new(), verdicts);
        for cluster in clusters {
            let own = rest.iter().take_while(|it| it.cluster == *cluster).count();
            let (own, others) = rest.split_at(own);
            rest = others;
            parts.push(line(0, &format!("cluster {cluster}")));
            if own.is_empty() {
                parts.push(line(1, "it gets none of the policies"));
            }
            for verdict in own {
                parts.push(heading(verdict));
                let writes = &verdict.judgement.writes;
                parts.extend(work::in_chunks(writes, |it, out| self.write(it, out)));
            }
            parts.push("\n".into());
        }
        parts.extend([doubt_lines(doubts), summary(verdicts)]);
        parts
    }

    fn write(self, write: &Write, out: &mut String) {
        let mut text = format!("{} {}", write.verb.name(), write.subject);
        if let Some(why) = write.refusal {
            text += &format!(": REFUSED, as {why}");
        } else if let Some(caveat) = write.caveat {
            text += &format!(": {caveat}");
        }
        *out += &line(2, &text);
        if let (Some(before), Some(request)) = (&write.before, &write.object) {
            for changed in update_lines(before, request, self.shows_secrets) {
                *out += &line(3, &changed);
            }
        }
    }
}

/// The findings without the failures that a verdict, or an earlier finding, already gives.
pub fn unsaid(findings: &[Finding], verdicts: &[Verdict]) -> Vec<Finding> {
    let causes = verdicts.iter().flat_map(Verdict::causes);
    let mut said = FxHashSet::from_iter(causes.map(|cause| &cause.message));
    let mut unsaid = Vec::new();
    for finding in findings {
        if finding.code != Code::TemplateFails || said.insert(&finding.message) {
            unsaid.push(finding.clone());
        }
    }
    unsaid
}

/// The verdict with its reasons.
fn heading(verdict: &Verdict) -> String {
    let judgement = &verdict.judgement;
    let action = match verdict.is_enforced {
        Some(true) => "enforce",
        Some(false) => "inform",
        None => "action undetermined",
    };
    let state = judgement.compliance.name();
    let policy = in_build(&verdict.policy, &verdict.build);
    let (kind, template) = (&verdict.kind, &verdict.template);
    let mut out = line(
        1,
        &format!("{state}: {policy}, {kind} {template} ({action})"),
    );
    if judgement.compliance != Compliance::Compliant || judgement.related.is_empty() {
        out += &line(2, &judgement.reason);
    }
    if let Some(cause) = verdict.causes().next()
        && let (Some(place), Some(help)) = (&cause.location, &cause.help)
    {
        out += &line(3, &format!("{place}: {help}"));
    }
    let is_said = |text: &str| judgement.reason.contains(text);
    for doubt in judgement.doubts.iter().filter(|doubt| !is_said(doubt)) {
        out += &line(2, &format!("undetermined in part: {doubt}"));
    }
    let written = FxHashSet::from_iter(judgement.writes.iter().map(|write| &write.subject));
    let needs_line = |related: &&Related| {
        related.compliance != Compliance::Compliant && !written.contains(&related.subject)
    };
    for related in judgement
        .related
        .iter()
        .filter(needs_line)
        .take(MOST_RELATED)
    {
        let sentence = format!("{} {}", related.subject, related.reason);
        if !is_said(&sentence) {
            out += &line(2, &sentence);
        }
    }
    out
}

fn summary(verdicts: &[Verdict]) -> String {
    use Compliance::{Compliant, NonCompliant, Pending, Undetermined};
    let judgements = || verdicts.iter().map(|verdict| &verdict.judgement);
    let mut states = Vec::new();
    for state in [Compliant, NonCompliant, Pending, Undetermined] {
        let number = judgements().filter(|it| it.compliance == state).count();
        if number > 0 || state == NonCompliant {
            states.push(format!("{number} {}", state.name()));
        }
    }
    let [creates, updates, deletes] = [Verb::Create, Verb::Update, Verb::Delete].map(|verb| {
        let writes = judgements().flat_map(|judgement| &judgement.writes);
        writes.filter(|write| write.verb == verb).count()
    });
    format!(
        "judged {}: {}; enforcing all would create {creates}, update {updates}, delete {deletes}\n",
        count(verdicts.len(), "template"),
        states.join(", ")
    )
}
