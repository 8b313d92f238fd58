//! Exporting one server or many, and writing the files.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, bail, ensure};

use super::kubectl::{Kubectl, Program};
use super::output::text::{count, some_of};
use super::session::Session;
use crate::api::kube::glob;
use crate::api::kube::names::is_subdomain;
use crate::api::ocm::api::{CLUSTER_GROUP, POLICY_GROUP};
use crate::api::ocm::cluster::ManagedCluster;
use crate::files::{self, interrupt};
use crate::fleet::delivery::kept;
use crate::fleet::export::{self, Gathered, Request, Side};
use crate::fleet::snapshot::Cluster;
use crate::project::Supplier;
use crate::review::sharing::Offers;
use crate::work::{self, lock};
use crate::yaml::Text;

const CLUSTERS_AT_A_TIME: usize = 4;

pub(super) struct Exporter<'a> {
    pub session: &'a Session<'a>,
    pub program: Program,
    /// Those of its `more_kinds` that lack a group are looked up on each server.
    pub request: Request<'a>,
}

impl Exporter<'_> {
    /// `suppliers` has those of each version of the sources.
    pub fn one(
        &self,
        context: Option<&str>,
        output: Option<&Path>,
        suppliers: &[Vec<Supplier>],
    ) -> anyhow::Result<()> {
        let progress = |kinds| {
            self.session
                .note(&format!("reading {}", count(kinds, "kind")))
        };
        let mut gathered = self.gather(context, export::MAX_BYTES, progress)?;
        for own in suppliers.iter().filter(|_| self.request.side == Side::Hub) {
            let objects = own.iter().flat_map(|it| &it.objects);
            let clusters = Vec::from_iter(objects.filter(|it| ManagedCluster::of(it).is_some()));
            gathered.mark_supplied(Offers::new(own).supplies(), &clusters);
        }
        if let (Some(given), Some(shown)) = (self.request.name, &gathered.origin.cluster) {
            ensure!(
                given == shown,
                "the cluster's name is `{shown}`, and not `{given}`"
            );
        }
        self.write(&gathered, output)?;
        for ((group, kind), why) in &gathered.not_covered {
            self.session.note(&format!(
                "{}: not covered, or only in part: {why}",
                kind_name(group, kind)
            ));
        }
        self.session.note(&self.summary(&gathered));
        Ok(())
    }

    /// The result tells whether every cluster was exported.
    pub fn fleet(&self, pattern: &str, directory: &Path) -> anyhow::Result<bool> {
        let mut contexts = self.program.contexts()?;
        // A `*` stands for slashes too, as `oc login` puts them into the names of contexts.
        let matches = |name: &String| {
            glob::matches(&pattern.replace('/', " "), &name.replace('/', " ")) == Ok(true)
        };
        contexts.retain(matches);
        ensure!(
            !contexts.is_empty(),
            "no context of the kubeconfig matches `{pattern}`"
        );
        fs::create_dir_all(self.place(directory)?).with_context(|| cannot_write(directory))?;
        // By cluster, its context; and how many contexts are done.
        let (written, done) = (Mutex::new(BTreeMap::new()), Mutex::new(0));
        let finish = |context: &String, gathered: anyhow::Result<Gathered>| {
            let result = gathered.and_then(|it| self.write_into(directory, context, &it, &written));
            let mut done = lock(&done);
            *done += 1;
            let text = result
                .as_ref()
                .map_or_else(|error| format!("FAILED: {error:#}"), String::clone);
            self.session
                .note(&format!("[{done}/{}] {context}: {text}", contexts.len()));
            result.is_ok()
        };
        let results = work::try_in_threads(&contexts, CLUSTERS_AT_A_TIME, |context| {
            anyhow::Ok(
                match self.gather(Some(context), export::MAX_BYTES / CLUSTERS_AT_A_TIME, drop) {
                    Ok(gathered) if gathered.is_too_large => None,
                    gathered => Some(finish(context, gathered)),
                },
            )
        })?;
        let mut failed = Vec::new();
        for (context, result) in contexts.iter().zip(results) {
            // One that needs more than its share of memory is exported by itself.
            if !result.unwrap_or_else(|| {
                finish(context, self.gather(Some(context), export::MAX_BYTES, drop))
            }) {
                failed.push(context.as_str());
            }
        }
        let mut line = format!(
            "exported {}",
            count(contexts.len() - failed.len(), "cluster")
        );
        if !failed.is_empty() {
            line += &format!(
                "; failed, so any earlier file stays: {}",
                some_of(failed.iter().copied(), 10)
            );
        }
        self.session.note(&line);
        Ok(failed.is_empty())
    }

    fn write_into(
        &self,
        directory: &Path,
        context: &str,
        gathered: &Gathered,
        written: &Mutex<BTreeMap<Text, String>>,
    ) -> anyhow::Result<String> {
        let name = gathered.origin.cluster.clone().unwrap_or(context.into());
        ensure!(
            is_subdomain(&name),
            "the cluster does not show its name, and the context's cannot be one; rename the context"
        );
        if let Some(other) = lock(written).insert(name.clone(), context.into()) {
            bail!("it is the cluster `{name}`, and so is `{other}`; narrow the pattern");
        }
        self.write(gathered, Some(&directory.join(format!("{name}.yaml"))))?;
        Ok(self.summary(gathered))
    }

    fn gather(
        &self,
        context: Option<&str>,
        max_bytes: usize,
        progress: impl Fn(usize),
    ) -> anyhow::Result<Gathered> {
        let mut program = self.program.clone();
        program.context = context.map(String::from);
        let kubectl = Kubectl::connect(program)?;
        let mut more_kinds = self.request.more_kinds.to_vec();
        for kind in more_kinds.iter_mut().filter(|it| it.0.is_empty()) {
            *kind = kubectl.find_kind(&kind.1)?;
        }
        // A context is often named after its cluster.
        let is_cluster = |it: &&str| Cluster::position(self.request.hub.clusters(), it).is_some();
        let request = Request {
            name: self.request.name.or(context.filter(is_cluster)),
            more_kinds: &more_kinds,
            max_bytes,
            ..self.request
        };
        let gathered = export::gather(&request, &kubectl, progress)?;
        kept::check()?;
        if let Some(why) = gathered.refusal_of_all() {
            bail!("no object could be read, so nothing is written: {why}");
        }
        if self.request.side == Side::Hub
            && let Some(why) = gathered.lack_of(CLUSTER_GROUP, "ManagedCluster")
        {
            bail!("an inventory needs the ManagedClusters, so nothing is written: {why}");
        }
        Ok(gathered)
    }

    fn summary(&self, gathered: &Gathered) -> String {
        let mut line = format!("exported {}", count(gathered.count(), "object"));
        if let Some(name) = &gathered.origin.cluster {
            line += &format!(" of {name}");
        }
        let lacking = gathered.not_covered.keys();
        let lacking = Vec::from_iter(lacking.map(|(group, kind)| kind_name(group, kind)));
        if !lacking.is_empty() {
            let names = some_of(lacking.iter().map(String::as_str), 10);
            line += &format!("; not all covered, so undetermined: {names}");
        }
        if self.request.side == Side::Hub {
            return line;
        }
        if gathered.origin.cluster.is_none() {
            line += "; the cluster does not show its name, so the export is taken under any, and \
                     the names that hub templates compute are guessed: use `--cluster`";
        }
        let lacks_templates = gathered.lack_of(POLICY_GROUP, "ConfigurationPolicy");
        if lacks_templates.is_some() && !self.request.keeps_secrets {
            line += "; a field that another team's policy fills from a Secret may be in it";
        }
        line
    }

    /// Where a path leads, unless that is through a link.
    pub fn place(&self, path: &Path) -> anyhow::Result<PathBuf> {
        let start = self.session.workspace.start.directory();
        files::refuse_links(start, &start.join(path)).with_context(|| cannot_write(path))?;
        Ok(start.join(path))
    }

    fn write(&self, gathered: &Gathered, output: Option<&Path>) -> anyhow::Result<()> {
        let text = gathered.text();
        ensure!(
            text.len() as u64 <= files::MAX_FILE_BYTES,
            "the export would be over {} MiB, which no command reads; name fewer sources or kinds",
            files::MAX_FILE_BYTES >> 20
        );
        match output {
            Some(path) => write(&self.place(path)?, &text, self.request.keeps_secrets)
                .with_context(|| cannot_write(path)),
            None => self.session.print([text]),
        }
    }
}

fn kind_name(group: &str, kind: &str) -> String {
    format!("{kind}.{group}").trim_end_matches('.').into()
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write `{}`", path.display())
}

/// A new file is for its owner alone, since any object may hold something confidential.
fn write(path: &Path, text: &str, has_secrets: bool) -> io::Result<()> {
    let mut permissions = Permissions::from_mode(0o600);
    let mut target = path.to_path_buf();
    if let Ok(existing) = fs::metadata(path) {
        // A pipe or a device must not be replaced by a file.
        if !existing.is_file() {
            return fs::write(path, text);
        }
        target = fs::canonicalize(path)?;
        if !has_secrets {
            permissions = existing.permissions();
        }
    }
    fs::create_dir_all(target.parent().unwrap_or(&target))?;
    interrupt::uninterrupted(|| files::replace(&target, text.as_bytes(), permissions))
}
