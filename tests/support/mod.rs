//! Running the real binary in a scratch directory.
#![allow(dead_code, reason = "each test crate uses its own part")]

pub mod policy_text;

use std::collections::BTreeMap;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_policy-generator");
pub const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: motd\n  \
    namespace: ops\ndata:\n  text: hello\n";

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The directory of other people's test data: public projects, CRDs and the hub's own decisions.
pub fn suites() -> PathBuf {
    std::env::var_os("SUITES")
        .expect("SUITES names the directory of the external suites")
        .into()
}

/// A generator named `gen` with this body.
pub fn generator(body: &str) -> String {
    format!(
        "apiVersion: policy.open-cluster-management.io/v1\nkind: PolicyGenerator\nmetadata:\n  \
         name: gen\n{body}\n"
    )
}

/// A generator in the namespace `hub` with these items of `policies`, in flow style.
pub fn policies(items: &str) -> String {
    generator(&format!(
        "policyDefaults: {{namespace: hub}}\npolicies: [{items}]"
    ))
}

/// The documents of a stream, by a reader that shares nothing with ours.
pub fn objects(text: &str) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_str(text)
        .map(|document| Value::deserialize(document).expect(text));
    documents.filter(|document| !document.is_null()).collect()
}

pub fn find<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let found = objects
        .iter()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind} {name} in {objects:#?}"))
}

/// The objects that a Policy's ConfigurationPolicies wrap.
pub fn wrapped(policy: &Value) -> Vec<Value> {
    let templates = items(&policy["spec"]["policy-templates"]).iter();
    templates
        .flat_map(|each| items(&each["objectDefinition"]["spec"]["object-templates"]))
        .map(|each| each["objectDefinition"].clone())
        .collect()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn pick<T: Clone>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Exit 1 with nothing on standard output.
    #[track_caller]
    pub fn refused(self) -> Self {
        assert_eq!(self.stdout, "", "{}", self.stderr);
        self.exits(1)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "`{text}` is not in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "`{text}` is not in:\n{}",
            self.stdout
        );
        self
    }

    #[track_caller]
    pub fn never_shows(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "`{text}` is in {self:#?}"
        );
        self
    }

    pub fn objects(&self) -> Vec<Value> {
        objects(&self.stdout)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stdout)
    }
}

pub fn run(command: &mut Command, input: &str) -> Output {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin
        .write_all(input.as_bytes())
        .and_then(|()| stdin.rewind())
        .unwrap();
    let output = command
        .stdin(stdin)
        .output()
        .unwrap_or_else(|cause| panic!("cannot run {:?}: {cause}", command.get_program()));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Output {
        code: output.status.code(),
        stdout,
        stderr,
    }
}

/// Every file below a directory, by relative path.
pub fn files_below(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .build()
        .map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files
        .map(|file| {
            (
                file.path()
                    .strip_prefix(root)
                    .unwrap()
                    .to_string_lossy()
                    .into(),
                fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}

pub struct Sandbox {
    root: PathBuf,
    /// Holds `root` and the home directory.
    scratch: tempfile::TempDir,
}

impl Sandbox {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("work");
        fs::create_dir(&root).unwrap();
        let sandbox = Self { root, scratch };
        files
            .iter()
            .for_each(|(path, content)| sandbox.write(path, content));
        sandbox
    }

    /// A sandbox with `cm.yaml`, and a kustomization that lists this generator as `gen.yaml`.
    pub fn with_generator(generator: &str) -> Self {
        Self::new(&[
            ("gen.yaml", generator),
            ("cm.yaml", CONFIG_MAP),
            ("kustomization.yaml", "generators: [gen.yaml]\n"),
        ])
    }

    /// A copy of a directory of the repository.
    pub fn copy_of(directory: &str) -> Self {
        let sandbox = Self::new(&[]);
        files_below(&repository(directory))
            .iter()
            .for_each(|(path, content)| sandbox.write(path, content));
        sandbox
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| fs::write(path, content))
            .unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "`{old}` is not in {path}");
        self.write(path, self.read(path).replacen(old, new, 1));
    }

    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_below(&self.root)
    }

    /// A program that runs here with a home of its own, and with our binary first on PATH.
    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = [Path::new(BINARY).parent().unwrap().to_path_buf()]
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).env_clear();
        command
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("HOME", self.home())
            .env("PWD", &self.root);
        command
    }

    pub fn host(&self, program: &str, arguments: &[&str]) -> Output {
        run(&mut self.program(program, arguments), "")
    }

    /// Gives git an author.
    pub fn set_up_git(&self) {
        fs::create_dir_all(self.home()).unwrap();
        let author = "[user]\nname = Tests\nemail = tests@example.com\n";
        fs::write(self.home().join(".gitconfig"), author).unwrap();
    }

    /// Our binary with nothing on PATH, so that no kustomize can do its work.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(BINARY, arguments);
        command.env("PATH", "");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        run(&mut self.command(arguments), "")
    }

    pub fn pipe(&self, arguments: &[&str], input: &str) -> Output {
        run(&mut self.command(arguments), input)
    }
}

/// Compares text with a file of the repository. `UPDATE_GOLDEN=1` rewrites the file; empty text
/// means no file.
#[track_caller]
pub fn assert_golden(path: &Path, actual: &str) {
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        let _ = fs::remove_file(path);
        if !actual.is_empty() {
            fs::write(path, actual).unwrap();
        }
    }
    let expected = fs::read_to_string(path).unwrap_or_default();
    let diff = similar::TextDiff::from_lines(&*expected, actual)
        .unified_diff()
        .to_string();
    assert!(
        expected == actual,
        "{} is stale; `UPDATE_GOLDEN=1 cargo test` rewrites it\n{diff}",
        path.display()
    );
}

/// Seeded strings made of what trips YAML readers up.
pub fn awkward_strings(count: usize) -> Vec<String> {
    const PIECES: [&str; 60] = [
        "",
        " ",
        "  ",
        "\n",
        "\n\n",
        "\t",
        "\r",
        "\0",
        "\x1b",
        "\u{85}",
        "\u{a0}",
        "\u{2028}",
        "\u{feff}",
        "é",
        "😀",
        "#",
        ":",
        "-",
        "?",
        ",",
        "[",
        "]",
        "{",
        "}",
        "&",
        "*",
        "!",
        "|",
        ">",
        "'",
        "\"",
        "%",
        "@",
        "`",
        "\\",
        "=",
        "<<",
        "~",
        "---",
        "...",
        "null",
        "true",
        "yes",
        "N",
        "off",
        "0",
        "1",
        "9",
        "_",
        ".",
        "e",
        "+",
        "0x",
        "0o",
        "0b",
        "inf",
        "2026-03-01",
        "T10:00:00Z",
        "word",
        "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff",
    ];
    let mut rng = fastrand::Rng::with_seed(11);
    (0..count)
        .map(|_| {
            (0..rng.usize(1..6))
                .map(|_| pick(&mut rng, &PIECES))
                .collect()
        })
        .collect()
}

/// An object that holds a string as a value, a list item and a key, at several depths.
pub fn holder_of(text: &str) -> policy_generator::yaml::Node {
    use policy_generator::map;
    use policy_generator::yaml::{Entry, Node};
    let keyed = Node::map([Entry::new(text, Node::list([text]))]);
    let list = Node::list([
        text.into(),
        map! { "inner" => text },
        Node::list([keyed.clone()]),
    ]);
    map! { "value" => text, "list" => list, "keyed" => keyed }
}
