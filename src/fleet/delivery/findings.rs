//! From the remarks of many resolutions to diagnostics, each said once with its clusters.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::received::{Received, ReceivedTemplate, Remark};
use super::source_map::SourceMap;
use crate::api::ocm::api::name_span;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Finding, Sources, Span};
use crate::template::{Concern, redact};
use crate::yaml::Text;

/// If one place gives more messages than this, they differ only by the cluster, and become one.
const MOST_WORDINGS: usize = 3;

#[derive(Default)]
struct Wording {
    help: String,
    clusters: Vec<Text>,
}

/// The findings on one policy.
pub struct Findings<'a> {
    policy: Policy<'a>,
    sources: &'a Sources,
    shows_secrets: bool,
    /// For each template, once it is needed.
    source_maps: FxHashMap<usize, SourceMap>,
    /// By the number of a result that the resolver shares.
    shared: FxHashMap<u32, Vec<Key>>,
    places: FxHashMap<(Code, Span), BTreeMap<String, Wording>>,
}

type Key = ((Code, Span), String);

impl<'a> Findings<'a> {
    pub fn new(policy: Policy<'a>, sources: &'a Sources, shows_secrets: bool) -> Self {
        let (source_maps, shared, places) = Default::default();
        Self {
            policy,
            sources,
            shows_secrets,
            source_maps,
            shared,
            places,
        }
    }

    /// The results that follow come from another resolver, which numbers them anew.
    pub fn change_resolver(&mut self) {
        self.shared.clear();
    }

    /// Adds what holds on every cluster.
    pub fn add_for_any(&mut self, received: &Received) {
        self.keys(received);
    }

    pub fn add(&mut self, received: &Received, cluster: &Text) {
        if received.iter().all(|template| template.remarks.is_empty()) {
            return;
        }
        let known = received.shared_as.and_then(|it| self.shared.get(&it));
        let keys = known.cloned().unwrap_or_else(|| self.keys(received));
        if let Some(number) = received.shared_as {
            self.shared.entry(number).or_insert_with(|| keys.clone());
        }
        for (place, message) in keys {
            let wording = self
                .places
                .entry(place)
                .or_default()
                .entry(message)
                .or_default();
            wording.clusters.push(cluster.clone());
        }
    }

    /// The remarks on the template at `index`, each with its code, place and message.
    pub fn on_template(
        &mut self,
        index: usize,
        template: &ReceivedTemplate,
    ) -> Vec<(Code, Span, String)> {
        let mut found = Vec::new();
        for remark in &template.remarks {
            let (span, message) = self.locate(index, remark);
            found.push((code(&remark.note.concern), span, message));
        }
        found
    }

    /// What makes the template at `index` fail.
    pub fn failures(&mut self, index: usize, template: &ReceivedTemplate) -> Vec<Finding> {
        let mut failures = Vec::new();
        for remark in &template.remarks {
            if code(&remark.note.concern) == Code::TemplateFails {
                let (span, message) = self.locate(index, remark);
                let failure = Code::TemplateFails
                    .at(span, message)
                    .help(&remark.note.help);
                failures.push(Finding::new(&failure, self.sources));
            }
        }
        failures
    }

    fn keys(&mut self, received: &Received) -> Vec<Key> {
        let mut keys = Vec::new();
        for (index, template) in received.iter().enumerate() {
            for remark in &template.remarks {
                let (span, message) = self.locate(index, remark);
                let place = (code(&remark.note.concern), span);
                let wording = self
                    .places
                    .entry(place)
                    .or_default()
                    .entry(message.clone())
                    .or_default();
                wording.help.clone_from(&remark.note.help);
                keys.push((place, message));
            }
        }
        keys
    }

    /// The place of a remark on the template at `index`, and the message that may be shown.
    fn locate(&mut self, index: usize, Remark { note, span }: &Remark) -> (Span, String) {
        let written = self
            .policy
            .templates()
            .nth(index)
            .map_or(self.policy.0, |template| template.object());
        let source_maps = self
            .source_maps
            .entry(index)
            .or_insert_with(|| SourceMap::new(written, self.sources));
        let fallback = span.or(name_span(written)).or(name_span(self.policy.0));
        let Some(located) = source_maps.find(&note.place) else {
            return (fallback, note.message.clone());
        };
        // A password with braces in it is no template, and the parser's complaint would quote it.
        let quotes_text = note.concern.is_syntax() || note.concern == Concern::Output;
        let hides = located.is_secret && quotes_text && !self.shows_secrets;
        (
            located.span.or(fallback),
            if hides {
                redact(&note.message)
            } else {
                note.message.clone()
            },
        )
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for ((code, span), wordings) in self.places {
            let mut wordings = Vec::from_iter(wordings);
            // What is known of particular clusters says more than what holds on any.
            if wordings
                .iter()
                .any(|(_, wording)| !wording.clusters.is_empty())
            {
                wordings.retain(|(_, wording)| !wording.clusters.is_empty());
            }
            if wordings.len() > MOST_WORDINGS {
                let others = wordings.split_off(1);
                wordings[0].0 += &format!(", and {} more like it", others.len());
                wordings[0]
                    .1
                    .clusters
                    .extend(others.into_iter().flat_map(|(_, other)| other.clusters));
            }
            for (message, Wording { help, clusters }) in wordings {
                let diagnostic = code.at(span, message).help(help).on_clusters(clusters);
                diagnostics.push(diagnostic.about_policies(vec![self.policy.full_name()]));
            }
        }
        diagnostics.sort_by(|a, b| (a.span.start, &a.message).cmp(&(b.span.start, &b.message)));
        merge(diagnostics)
    }
}

fn code(concern: &Concern) -> Code {
    match concern {
        Concern::Syntax | Concern::Unbalanced | Concern::Undeclared(_) => Code::TemplateSyntax,
        Concern::Mistake | Concern::Failure | Concern::Output | Concern::JoinedLines => {
            Code::TemplateFails
        }
        Concern::Limit => Code::TemplateLimit,
        Concern::MissingValue => Code::TemplateMissingValue,
        Concern::PlainSecret => Code::TemplatePlainSecret,
        Concern::Garbled | Concern::Number(_) => Code::TemplateGarbledValue,
        Concern::Needs(_) => Code::TemplateReadsOwnObject,
    }
}

/// Makes one of the findings that several policies have in one manifest, and sorts the clusters.
pub fn merge(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let (mut merged, mut positions) = (Vec::<Diagnostic>::new(), FxHashMap::default());
    for diagnostic in diagnostics {
        let key = (diagnostic.code, diagnostic.span, diagnostic.message.clone());
        let position = *positions.entry(key).or_insert(merged.len());
        match merged.get_mut(position) {
            Some(first) => {
                first.details.clusters.extend(diagnostic.details.clusters);
                first.details.policies.extend(diagnostic.details.policies);
            }
            None => merged.push(diagnostic),
        }
    }
    for diagnostic in &mut merged {
        diagnostic.details.clusters.sort();
        diagnostic.details.clusters.dedup();
    }
    merged
}
