//! What `dry-run` prints.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::field_lines::field_lines;
use super::text::{count, doubt_lines, in_build, line, some_of};
use crate::api::secret;
use crate::diagnostic::{Code, Finding};
use crate::fleet::Doubt;
use crate::fleet::compliance::{Compliance, Related, ShownObject, Verb, Write};
use crate::review::dry_run::{ConsequenceKind, Verdict};
use crate::work;
use crate::yaml::{Node, Text};

/// Text lists this many objects that no write accounts for; JSON lists all.
const MOST_RELATED: usize = 20;
const MOST_NAMES: usize = 5;
/// If the clusters have more different answers for one template, a few stand for all.
const MOST_ANSWERS: usize = 5;
const FEW_ANSWERS: usize = 2;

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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    follows: Vec<JsonConsequence<'a>>,
}

#[derive(Serialize)]
struct JsonConsequence<'a> {
    kind: ConsequenceKind,
    certain: bool,
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    write: Option<JsonWrite<'a>>,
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
        let follows = verdict
            .consequences
            .iter()
            .map(|consequence| JsonConsequence {
                kind: consequence.kind,
                certain: consequence.is_certain,
                text: &consequence.text,
                write: consequence.write.as_ref().map(|it| self.write_json(it)),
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
            writes: judgement
                .writes
                .iter()
                .map(|it| self.write_json(it))
                .collect(),
            follows: follows.collect(),
        }
    }

    fn write_json(self, write: &Write) -> JsonWrite<'_> {
        JsonWrite {
            verb: write.verb,
            subject: &write.subject,
            object: match &write.object {
                Some(object) if !self.shows_secrets => Some(secret::mark_and_hide(object)),
                object => object.clone(),
            },
            caveat: write.caveat,
            refused: write.refusal.as_deref(),
        }
    }

    /// What is not Compliant comes first, and clusters with the same answer are listed together.
    pub fn text<'a>(
        self,
        clusters: impl Iterator<Item = &'a Text>,
        verdicts: &[Verdict],
        doubts: &[Doubt],
    ) -> Vec<String> {
        let answers = work::map(verdicts, work::MANY, |it| self.answer(it));
        let (mut templates, mut positions) = (Vec::<Answers>::new(), FxHashMap::default());
        for (verdict, answer) in verdicts.iter().zip(&answers) {
            let key = (verdict.judgement.compliance, title(verdict));
            let position = *positions.entry(key).or_insert(templates.len());
            if position == templates.len() {
                templates.push(Answers {
                    first: verdict,
                    clusters: FxHashMap::default(),
                });
            }
            templates[position]
                .clusters
                .entry(answer)
                .or_default()
                .push(&verdict.cluster);
        }
        templates.sort_by_key(|it| Reverse(it.first.judgement.compliance));
        let mut parts = Vec::from_iter(templates.iter().map(Answers::text));
        let judged = FxHashSet::from_iter(verdicts.iter().map(|it| &it.cluster));
        let idle = Vec::from_iter(clusters.filter(|it| !judged.contains(it)).map(Text::as_str));
        if !idle.is_empty() {
            parts.push(line(0, &format!("none of the policies is {}", on(&idle))));
        }
        parts.extend(["\n".into(), doubt_lines(doubts), summary(verdicts)]);
        parts
    }

    /// The lines below a verdict.
    fn answer(self, verdict: &Verdict) -> String {
        let mut out = reasons(verdict);
        out.extend(work::in_chunks(&verdict.judgement.writes, |it, out| {
            self.write("", it, out)
        }));
        for consequence in &verdict.consequences {
            let lead = if consequence.is_certain {
                "then "
            } else {
                "then perhaps "
            };
            match &consequence.write {
                Some(write) => self.write(lead, write, &mut out),
                None => out += &line(1, &format!("{lead}{}", consequence.text)),
            }
        }
        out
    }

    fn write(self, lead: &str, write: &Write, out: &mut String) {
        let mut text = format!("{lead}{} {}", write.verb.name(), write.subject);
        if let Some(why) = &write.refusal {
            text += &format!(": REFUSED, as {why}");
        } else if let Some(caveat) = write.caveat {
            text += &format!(": {caveat}");
        }
        *out += &line(1, &text);
        match write.changed_fields(self.shows_secrets) {
            Some(fields) => out.extend(fields.iter().flat_map(field_lines).map(|it| line(2, &it))),
            None => *out += &line(2, secret::PLACEHOLDER),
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

/// One template with one verdict, and the clusters of each answer that comes with it.
struct Answers<'a> {
    first: &'a Verdict,
    clusters: FxHashMap<&'a str, Vec<&'a str>>,
}

impl Answers<'_> {
    fn text(&self) -> String {
        let heading = format!(
            "{}: {}",
            self.first.judgement.compliance.name(),
            title(self.first)
        );
        let mut all = Vec::from_iter(&self.clusters);
        all.sort_by_key(|(_, clusters)| (Reverse(clusters.len()), clusters[0]));
        let others = all.split_off(if all.len() > MOST_ANSWERS {
            FEW_ANSWERS
        } else {
            all.len()
        });
        let mut out = String::new();
        for (answer, clusters) in all {
            out += &line(0, &format!("{heading} {}", on(clusters)));
            out += answer;
        }
        if !others.is_empty() {
            let mut clusters = Vec::from_iter(others.iter().flat_map(|it| it.1).copied());
            clusters.sort_unstable();
            out += &line(0, &format!("{heading} {}", on(&clusters)));
            let ways = count(others.len(), "further way");
            out += &line(
                1,
                &format!("in {ways}, each of which `--cluster NAME` shows"),
            );
        }
        out
    }
}

fn on(clusters: &[&str]) -> String {
    let names = some_of(clusters.iter().copied(), MOST_NAMES);
    match clusters.len() {
        ..=MOST_NAMES => format!("on {names}"),
        number => format!("on {number} clusters: {names}"),
    }
}

fn title(verdict: &Verdict) -> String {
    let action = match verdict.is_enforced {
        Some(true) => "enforce",
        Some(false) => "inform",
        None => "action undetermined",
    };
    let policy = in_build(&verdict.policy, &verdict.build);
    format!("{policy}, {} {} ({action})", verdict.kind, verdict.template)
}

fn reasons(verdict: &Verdict) -> String {
    let (judgement, mut out) = (&verdict.judgement, String::new());
    if judgement.compliance != Compliance::Compliant || judgement.related.is_empty() {
        out += &line(1, &judgement.reason);
    }
    if let Some(cause) = verdict.causes().next()
        && let (Some(place), Some(help)) = (&cause.location, &cause.help)
    {
        out += &line(2, &format!("{place}: {help}"));
    }
    let is_said = |text: &str| judgement.reason.contains(text);
    for doubt in judgement.doubts.iter().filter(|doubt| !is_said(doubt)) {
        out += &line(1, &format!("undetermined in part: {doubt}"));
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
            out += &line(1, &sentence);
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
