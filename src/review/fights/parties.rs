//! Naming those who fight.

use crate::api::ocm::policy::Policy;

/// More are only counted.
const MOST_NAMED: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct PolicyNames<'a> {
    pub policies: &'a [Policy<'a>],
    /// The policies from this position on stand for bare templates.
    pub bare_from: usize,
}

impl PolicyNames<'_> {
    pub fn is_bare(self, position: usize) -> bool {
        position >= self.bare_from
    }

    fn noun(&self, position: usize) -> &str {
        match self.policies[position].templates().next() {
            Some(template) if self.is_bare(position) => template.object().object_kind(),
            _ => "policy",
        }
    }

    fn name(self, position: usize) -> String {
        format!("`{}`", self.policies[position].name())
    }

    fn one(self, position: usize) -> String {
        format!("the {} {}", self.noun(position), self.name(position))
    }

    /// The subject of a sentence, for some distinct positions.
    pub fn parties(self, positions: &[usize]) -> String {
        match *positions {
            [only] if self.is_bare(only) => format!("two entries of {}", self.one(only)),
            [only] => format!("two templates of {}", self.one(only)),
            [one, other] if self.noun(one) == self.noun(other) => {
                // Each of the nouns ends in `olicy`.
                let stem = self.noun(one).trim_end_matches('y');
                format!("the {stem}ies {} and {}", self.name(one), self.name(other))
            }
            [one, other] => format!("{} and {}", self.one(one), self.one(other)),
            [one, ref others @ ..] => format!("{} and {} others", self.one(one), others.len()),
            [] => String::new(),
        }
    }

    /// A clause for those of `all` that are not `parties`, which are among them.
    pub fn others(self, all: &[usize], parties: &[usize]) -> String {
        let others = all
            .iter()
            .filter(|it| !parties.contains(it))
            .take(MOST_NAMED);
        let mut names = Vec::from_iter(others.map(|&it| self.name(it)));
        let count = all.len() - parties.len();
        if count > names.len() {
            names.push(format!("{} more", count - names.len()));
        }
        match &names[..] {
            [] => String::new(),
            [only] => format!("; {only} fights over it too"),
            [first @ .., last] => format!("; {} and {last} fight over it too", first.join(", ")),
        }
    }
}
