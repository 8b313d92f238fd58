//! The keys that a schema lacks, and what they may have been meant to be.

use super::model::Schema;
use super::walker::Walker;
use crate::diagnostic::{Code, Span, closest, or_list};
use crate::yaml::Entry;

/// A longer list of fields is of no help.
const MOST_LISTED: usize = 12;

/// Whether a word is too close to a known one to be a name that a later release brings.
pub fn is_slip(word: &str, known: &str) -> bool {
    let bare = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    let allowed = if word.len() >= 10 { 2 } else { 1 };
    word.len().abs_diff(known.len()) <= 4
        && strsim::osa_distance(&bare(word), &bare(known)) <= allowed
}

impl<'a> Walker<'a> {
    /// Reports them. The result has the fields that some are misspellings of.
    pub(super) fn unknown_fields(
        &mut self,
        unknown: &[&Entry],
        place: Span,
        schema: Schema<'a>,
    ) -> Vec<&'a str> {
        let names = Vec::from_iter(schema.fields().iter().map(|it| it.key.as_str()));
        let (mut meant, mut strays, mut home) = (Vec::new(), Vec::new(), None);
        for entry in unknown {
            let elsewhere = self.home_of(&entry.key);
            let slip = names.iter().copied().filter(|it| is_slip(&entry.key, it));
            let mut name = closest(&entry.key, slip.clone()).or(slip.clone().next());
            if self.rules.is_exact && elsewhere.is_none() {
                name = name.or_else(|| closest(&entry.key, names.iter().copied()));
            }
            if let Some(name) = name {
                meant.push(name);
                let message = format!("unknown field `{}`", entry.key);
                let error = Code::UnknownField.at(entry.key_span.or(place), message);
                self.found
                    .push(error.help(format!("did you mean `{name}`?")));
            } else if self.rules.is_exact || self.path.is_empty() || elsewhere.is_some() {
                strays.push(*entry);
                home = home.or(elsewhere.map(|path| (&entry.key, path)));
            }
        }
        // Fields that stand together at the wrong level are one mistake.
        if let Some(first) = strays.first() {
            let keys = Vec::from_iter(strays.iter().map(|it| it.key.as_str()));
            let message = format!("{} takes no {}", self.name(), or_list(&keys));
            let help = match home {
                _ if self.rules.is_decoded_by_go && self.path.is_empty() => "remove it; the fields of the object's `spec` stand here, beside `name` and `namespace`".into(),
                Some((key, path)) if path.is_empty() => {
                    format!("check the indentation; `{key}` is a field of the top level")
                }
                Some((key, path)) => {
                    format!("check the indentation; `{key}` is a field of `{path}`")
                }
                None if (1..=MOST_LISTED).contains(&names.len()) => {
                    format!(
                        "check the indentation; this level takes {}",
                        or_list(&names)
                    )
                }
                None => "check the indentation, or remove it".into(),
            };
            let error = Code::UnknownField.at(first.key_span.or(place), message);
            self.found.push(error.help(help));
        }
        meant
    }

    /// The path of the nearest mapping of the kind that has this field, outside `status`.
    fn home_of(&self, key: &str) -> Option<String> {
        if self.path.len() <= 1
            && !self.rules.is_decoded_by_go
            && matches!(key, "labels" | "annotations" | "namespace")
        {
            return Some("metadata".into());
        }
        if self.path.is_empty() && !self.rules.is_decoded_by_go && key == "name" {
            return Some("metadata".into());
        }
        let mut best: Option<(usize, Vec<&str>)> = None;
        let mut open = vec![(self.root, Vec::new())];
        while let Some((schema, path)) = open.pop() {
            if schema.field(key).is_some() {
                let shared = std::iter::zip(&path, &self.path)
                    .take_while(|(a, b)| a == b)
                    .count();
                let distance = path.len() + self.path.len() - 2 * shared;
                if best.as_ref().is_none_or(|it| distance <= it.0) {
                    best = Some((distance, path.clone()));
                }
            }
            for field in schema.fields().iter().filter(|it| it.key != "status") {
                let inner = Schema(&field.value);
                let inner = if inner.type_name() == "array" {
                    inner.items()
                } else {
                    inner
                };
                if !inner.fields().is_empty() {
                    open.push((inner, [&path[..], &[field.key.as_str()]].concat()));
                }
            }
        }
        best.map(|it| it.1.join("."))
    }
}
