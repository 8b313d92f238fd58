//! Asking for kinds until the sources need no more.

use std::collections::BTreeMap;

use super::needs::{Exported, needs};
use super::server::{ApiServer, Listing};
use crate::api::secret;
use crate::fleet::snapshot::{Coverage, Export};
use crate::work;
use crate::yaml::{self, Node, Text};

pub struct Request<'a> {
    /// What each build ships.
    pub builds: &'a [&'a [Node]],
    pub side: Exported,
    /// Groups and kinds that are wanted whether or not the sources need them.
    pub more_kinds: &'a [(Text, Text)],
    pub keeps_secrets: bool,
}

/// By group and kind, the versions that were asked for and the answer.
pub struct Gathered(BTreeMap<(Text, Text), (Vec<Text>, Listing)>);

/// `progress` is told of each kind, with how many are still to come as far as that is known.
pub fn gather<S: ApiServer>(
    request: &Request,
    server: &mut S,
    mut progress: impl FnMut((&str, &str), &Listing, usize),
) -> Result<Gathered, S::Error> {
    let mut gathered = Gathered(BTreeMap::new());
    loop {
        let known = Export::new("the export", gathered.objects(), gathered.coverage());
        let mut wanted = needs(request.builds, request.side, &known);
        for kind in request.more_kinds {
            wanted.entry(kind.clone()).or_default();
        }
        wanted.retain(|kind, versions| gathered.lacks(kind, versions, request.side));
        if wanted.is_empty() {
            return Ok(gathered);
        }
        while let Some(((group, kind), versions)) = wanted.pop_first() {
            let mut listing = server.list(&group, &kind, &versions)?;
            if let Listing::Covered(_, objects) = &mut listing {
                for object in objects {
                    *object = object.without_bookkeeping();
                    if !request.keeps_secrets {
                        *object = secret::withhold(object);
                    }
                }
            }
            progress((&group, &kind), &listing, wanted.len());
            gathered.0.insert((group, kind), (versions, listing));
        }
    }
}

impl Gathered {
    /// Whether a kind must be asked for. `versions` become those to ask for.
    fn lacks(&self, kind: &(Text, Text), versions: &mut Vec<Text>, side: Exported) -> bool {
        let Some((asked, listing)) = self.0.get(kind) else {
            // An inventory holds each object once.
            if side == Exported::Hub {
                versions.truncate(1);
            }
            return true;
        };
        versions.retain(|version| !asked.contains(version));
        let has_new_version = !versions.is_empty();
        versions.extend(asked.iter().cloned());
        has_new_version && side == Exported::Cluster && matches!(listing, Listing::Covered(..))
    }

    pub fn objects(&self) -> impl Iterator<Item = &Node> {
        self.0.values().flat_map(|(_, listing)| match listing {
            Listing::Covered(_, objects) => &objects[..],
            Listing::NotCovered(_) => &[],
        })
    }

    fn coverage(&self) -> Coverage {
        Coverage::of(self.0.values().filter_map(|(_, listing)| match listing {
            Listing::Covered(kind, _) => Some(kind.clone()),
            Listing::NotCovered(_) => None,
        }))
    }

    /// Whether every request for objects was refused.
    pub fn is_all_refused(&self) -> bool {
        let is_listed = |it: &Listing| matches!(it, Listing::Covered(kind, _) if kind.is_served());
        self.not_covered().next().is_some() && !self.0.values().any(|(_, it)| is_listed(it))
    }

    pub fn kind_count(&self) -> usize {
        self.0.len()
    }

    /// The groups and kinds that could not be listed.
    pub fn not_covered(&self) -> impl Iterator<Item = &(Text, Text)> {
        let refused = self
            .0
            .iter()
            .filter(|(_, (_, it))| matches!(it, Listing::NotCovered(_)));
        refused.map(|(kind, _)| kind)
    }

    /// The export as a stream of YAML, with its coverage first.
    pub fn text(&self) -> String {
        let mut documents = vec![self.coverage().document()];
        documents.extend(self.objects().cloned());
        work::in_chunks(&documents, yaml::emit_document).concat()
    }
}
