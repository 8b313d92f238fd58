//! A copy on disk of a tree that differs from the disk, for the real kustomize to read.
//!
//! Each path keeps its whole absolute name below one temporary directory, so `../../base` leads
//! to the same place in the copy as in the tree.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustc_hash::FxHashSet;

use super::paths::{display, normalize};
use super::text::{decode, read_bytes};
use super::tree::{EntryKind, Resolved, Tree};
use crate::diagnostic::{Code, Result, Sources, Span};
use crate::interrupt::{self, ScratchDirectory};
use crate::yaml::{self, Node};

/// The fields of a kustomization whose entries hold paths that start at the kustomization.
const PLUGIN_FIELDS: [&str; 3] = ["generators", "transformers", "validators"];

/// A tree that a [`Mirror`] can copy.
pub trait Mirrored: Tree {
    /// The text of a resolved file, or `None` if the disk has it just as this tree does.
    fn changed_text(&self, file: &Resolved) -> Option<String>;
}

/// The copy of one tree. It grows as directories are asked for, and is removed when dropped.
#[derive(Default)]
pub struct Mirror(Mutex<Option<Copied>>);

/// What has been copied so far.
struct Copied {
    /// This stands for the root of the file system.
    root: PathBuf,
    _removed_when_dropped: ScratchDirectory,
    paths: FxHashSet<PathBuf>,
}

impl Mirror {
    /// Where a resolved directory of `tree` is in the copy.
    ///
    /// Everything below the directory is there, and so is whatever its kustomizations and links
    /// lead to. No file is copied twice.
    pub fn directory(&self, tree: &dyn Mirrored, directory: &Path) -> Result<PathBuf> {
        self.copy(tree, directory).map_err(|cause| {
            let name = display(directory);
            let message = format!("cannot make a copy of `{name}` for kustomize: {cause}");
            let error = Code::KustomizeFailed.at(Span::NONE, message);
            error.help("set TMPDIR to a directory that can be written")
        })
    }

    fn copy(&self, tree: &dyn Mirrored, directory: &Path) -> io::Result<PathBuf> {
        let mut slot = self.0.lock().expect("no thread panics");
        // After a failure the slot stays empty, so nobody is given half a copy.
        let mut copied = match slot.take() {
            Some(copied) => copied,
            None => Copied::new()?,
        };
        let mut copier = Copier {
            tree,
            copied: &mut copied,
            pending: vec![Resolved::directory(directory)],
        };
        copier.run()?;
        let place = copied.place_of(directory);
        *slot = Some(copied);
        Ok(place)
    }
}

impl Copied {
    fn new() -> io::Result<Self> {
        let scratch = ScratchDirectory::new()?;
        let root = scratch.path().canonicalize()?;
        // The files may hold secrets, so nobody else may read the copy.
        fs::set_permissions(&root, Permissions::from_mode(0o700))?;
        Ok(Self {
            // The temporary directory may lie in the tree, and must not be copied into itself.
            paths: FxHashSet::from_iter([root.clone()]),
            root,
            _removed_when_dropped: scratch,
        })
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        let below_root = path.strip_prefix("/").unwrap_or(path);
        self.root.join(below_root)
    }

    /// The place of a path in the copy, with the directories above it made.
    fn prepare(&self, path: &Path) -> io::Result<PathBuf> {
        let place = self.place_of(path);
        if let Some(parent) = place.parent() {
            fs::create_dir_all(parent)?;
        }
        Ok(place)
    }
}

struct Copier<'a> {
    tree: &'a dyn Mirrored,
    copied: &'a mut Copied,
    pending: Vec<Resolved>,
}

impl Copier<'_> {
    fn run(&mut self) -> io::Result<()> {
        while let Some(entry) = self.pending.pop() {
            if !self.copied.paths.insert(entry.path.clone()) {
                continue;
            }
            // Writing on while a signal removes the copy would leave part of it behind.
            interrupt::uninterrupted(|| match entry.kind {
                EntryKind::Directory => self.copy_directory(&entry.path),
                EntryKind::File => self.copy_file(&entry),
                EntryKind::Special => Ok(()),
            })?;
        }
        Ok(())
    }

    fn copy_directory(&mut self, directory: &Path) -> io::Result<()> {
        fs::create_dir_all(self.copied.place_of(directory))?;
        for name in self.tree.list(directory).unwrap_or_default() {
            if name == ".git" {
                continue;
            }
            let Some(entry) = self.step(&directory.join(&name))? else {
                continue;
            };
            if is_kustomization_name(Path::new(&name)) {
                self.follow_kustomization(directory, &entry)?;
            }
            // A link to a directory above would bring in far more than any build reads.
            if !directory.starts_with(&entry.path) {
                self.pending.push(entry);
            }
        }
        Ok(())
    }

    fn copy_file(&self, file: &Resolved) -> io::Result<()> {
        let place = self.copied.prepare(&file.path)?;
        if let Some(text) = self.tree.changed_text(file) {
            return fs::write(place, text);
        }
        // A file that cannot be opened matters only if kustomize wants it, and then it says so.
        if let Ok(mut original) = File::open(&file.path) {
            io::copy(&mut original, &mut File::create(place)?)?;
        }
        Ok(())
    }

    /// What a name in a resolved directory leads to. If it is a link, the copy gets that link.
    fn step(&mut self, path: &Path) -> io::Result<Option<Resolved>> {
        let Ok(found) = self.tree.resolve(path) else {
            return Ok(None);
        };
        let is_link = found.path != path;
        if is_link && self.copied.paths.insert(path.into()) {
            let target = self.copied.place_of(&found.path);
            symlink(target, self.copied.prepare(path)?)?;
        }
        Ok(Some(found))
    }

    /// What an absolute path leads to. The copy gets every link on the way.
    fn walk_to(&mut self, path: &Path) -> io::Result<Option<Resolved>> {
        let mut reached = Resolved::directory("/");
        // kustomize removes each `..` before it looks at the disk.
        for name in normalize(path).iter().skip(1) {
            match self.step(&reached.path.join(name))? {
                Some(next) => reached = next,
                None => return Ok(None),
            }
        }
        Ok(Some(reached))
    }

    /// Brings in what a kustomization, or a plugin that it configures, names outside `directory`.
    fn follow_kustomization(&mut self, directory: &Path, file: &Resolved) -> io::Result<()> {
        for kustomization in self.documents(file) {
            self.follow_paths(directory, &kustomization)?;
            for config in self.plugin_configs(directory, &kustomization) {
                self.follow_paths(directory, &config)?;
            }
        }
        Ok(())
    }

    fn plugin_configs(&self, directory: &Path, kustomization: &Node) -> Vec<Node> {
        let mut configs = Vec::new();
        for field in kustomization.entries() {
            if !PLUGIN_FIELDS.contains(&field.key.to_ascii_lowercase().as_str()) {
                continue;
            }
            for entry in field.value.items() {
                match self.tree.resolve(&directory.join(entry.text())) {
                    Ok(file) => configs.extend(self.documents(&file)),
                    Err(_) => configs.extend(yaml::parse_embedded(entry).unwrap_or_default()),
                }
            }
        }
        configs
    }

    /// Any text may be a path, so this needs no list of kustomize's fields.
    fn follow_paths(&mut self, directory: &Path, document: &Node) -> io::Result<()> {
        let mut texts = Vec::new();
        let mut chart_homes = Vec::new();
        document.walk(&mut |node| {
            texts.push(node.text());
            // The input of a ConfigMap may be written `key=path`.
            if let Some((_, path)) = node.text().split_once('=') {
                texts.push(path);
            }
            chart_homes.extend(node.get("chartHome").map(Node::text));
        });
        for text in texts {
            if !text.contains("..") || text.starts_with('/') {
                continue;
            }
            let Some(found) = self.walk_to(&directory.join(text))? else {
                continue;
            };
            if !found.is_directory() || self.is_base(&found.path) || chart_homes.contains(&text) {
                self.pending.push(found);
            }
        }
        Ok(())
    }

    fn is_base(&self, directory: &Path) -> bool {
        if self.copied.paths.contains(directory) {
            // It has been copied, so listing it again for each overlay would only cost time.
            return true;
        }
        let names = self.tree.list(directory).unwrap_or_default();
        names
            .iter()
            .any(|name| is_kustomization_name(Path::new(name)))
    }

    /// The documents of a file, or none if it is broken. kustomize reports that itself.
    fn documents(&self, file: &Resolved) -> Vec<Node> {
        if file.kind != EntryKind::File {
            return Vec::new();
        }
        let text = match self.tree.changed_text(file) {
            Some(text) => text,
            None => read_text(&file.path).unwrap_or_default(),
        };
        yaml::parse_embedded(&Node::from(text)).unwrap_or_default()
    }
}

fn is_kustomization_name(name: &Path) -> bool {
    name.file_stem()
        .is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
}

fn read_text(file: &Path) -> Option<String> {
    let (name, bytes) = read_bytes(&Resolved::file(file)).ok()?;
    let source = decode(name, bytes, &Sources::default()).ok()?;
    Some(source.text.clone())
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::files::disk::Disk;

    /// The disk, with other text in each file that is named `edited.yaml`.
    #[derive(Default)]
    struct Edited {
        disk: Disk,
        edits_asked_for: AtomicUsize,
    }

    impl Tree for Edited {
        fn resolve(&self, path: &Path) -> io::Result<Resolved> {
            self.disk.resolve(path)
        }

        fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
            self.disk.list(directory)
        }

        fn load(&self, file: &Resolved, sources: &Sources) -> Result<Vec<Node>> {
            self.disk.load(file, sources)
        }

        fn bytes(&self, file: &Resolved) -> Result<Vec<u8>> {
            self.disk.bytes(file)
        }
    }

    impl Mirrored for Edited {
        fn changed_text(&self, file: &Resolved) -> Option<String> {
            if !file.path.ends_with("edited.yaml") {
                return None;
            }
            self.edits_asked_for.fetch_add(1, Ordering::Relaxed);
            Some("new".into())
        }
    }

    fn write(root: &Path, path: &str, text: &str) {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[test]
    fn what_a_build_can_reach_is_copied_once_and_removed_at_the_end() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let overlay = "resources: [../../linked]\ntransformers: [t.yaml]\nnamePrefix: ../..\n";
        write(&root, "apps/a/kustomization.yaml", overlay);
        write(&root, "apps/a/t.yaml", "path: ../../patch.yaml");
        write(&root, "apps/b/Kustomization", "bases: [../../base]");
        write(&root, "base/kustomization.yml", "resources: [edited.yaml]");
        write(&root, "base/edited.yaml", "old");
        write(&root, "patch.yaml", "patch");
        write(&root, "charts/values.yaml", "values");
        write(&root, "unrelated.yaml", "");
        symlink("base", root.join("linked")).unwrap();
        symlink("../../charts", root.join("apps/a/charts")).unwrap();
        symlink("../..", root.join("apps/a/top")).unwrap();

        let (tree, mirror) = (Edited::default(), Mirror::default());
        let a = mirror.directory(&tree, &root.join("apps/a")).unwrap();
        let b = mirror.directory(&tree, &root.join("apps/b")).unwrap();
        let read = |path: PathBuf| fs::read_to_string(path).unwrap();
        assert_eq!(read(a.join("../../linked/edited.yaml")), "new");
        assert_eq!(read(b.join("../../base/edited.yaml")), "new");
        assert_eq!(read(a.join("../../patch.yaml")), "patch");
        assert_eq!(read(a.join("charts/values.yaml")), "values");
        assert!(!a.join("../../unrelated.yaml").exists());
        assert_eq!(tree.edits_asked_for.load(Ordering::Relaxed), 1);

        drop(mirror);
        assert!(!a.exists());
        assert_eq!(read(root.join("base/edited.yaml")), "old");
    }
}
