//! The PolicyGenerators of a build that is handed over.
//!
//! kustomize may run either every plugin that a repository points at, or none. So it runs none: the
//! generators run in this process, and the copy gets their output in place of them.

use std::path::{Path, PathBuf};

use super::builder::{Builder, Purpose};
use super::copy::{Kustomization, PrivateCopy};
use super::entry::{field, is_inline};
use super::generate::{RunGenerator, is_for_other_plugin, is_policy_generator};
use super::run::KustomizeRun;
use super::stop::Stop;
use crate::api::kube::object::LOCAL_CONFIG;
use crate::diagnostic::{Code, Result};
use crate::yaml::{self, Node};
use crate::{files, map};

/// The directory, beside a kustomization of the copy, that holds its generators' output.
const OUTPUT: &str = ".policy-generator-scratch-output";

/// The name of the text of a generator that has been through kustomize.
pub const AS_BUILT: &str = "<the generator as kustomize built it>";

const ORIGIN: &str = "config.kubernetes.io/origin";

/// kustomize acts on these only in the output of a plugin that it has run itself.
const PLUGIN_ANNOTATIONS: [&str; 2] = [
    "kustomize.config.k8s.io/needs-hash",
    "kustomize.config.k8s.io/behavior",
];

/// How generators are run. Both functions also get the directory of the kustomization.
#[derive(Clone, Copy)]
pub struct Generators<'a> {
    pub run: RunGenerator<'a>,
    /// Gives a generator that kustomize has printed the text and the positions of its file.
    pub recover: &'a dyn Fn(&Node, &Path) -> Node,
}

/// A generator that has run.
pub(super) struct Generated {
    generator: Node,
    /// The generator's file, from the directory of its kustomization.
    file: PathBuf,
    pub objects: Vec<Node>,
}

/// Runs each generator of the copy, and puts its output in its place.
pub(super) fn replace_generators(
    run: &KustomizeRun,
    generators: Generators,
) -> Result<Vec<Generated>> {
    let mut generated = Vec::new();
    for kustomization in &run.copy.kustomizations {
        let Kustomization {
            directory,
            document,
            ..
        } = kustomization;
        if field(document, "generators").items().is_empty() {
            continue;
        }
        let (mut outputs, mut other_configs) = (Vec::new(), Vec::new());
        for config in configs(run, kustomization, generators)? {
            if !is_policy_generator(&config) && !is_for_other_plugin(&config) {
                other_configs.push(yaml::emit(&config));
                continue;
            }
            let objects = (generators.run)(&config, directory);
            if !objects.is_empty() {
                outputs.push(write_output(
                    run.copy,
                    directory,
                    generated.len(),
                    &objects,
                )?);
            }
            let file = run.copy.files().path_of(config.span);
            generated.push(Generated {
                generator: config,
                file: files::relative(directory, file.as_ref().unwrap_or(&kustomization.file)),
                objects,
            });
        }
        write_kustomization(run.copy, kustomization, outputs, other_configs)?;
    }
    Ok(generated)
}

/// The configurations under `generators`, as kustomize would pass them to their plugins.
fn configs(
    run: &KustomizeRun,
    kustomization: &Kustomization,
    generators: Generators,
) -> Result<Vec<Node>> {
    let (copy, directory) = (run.copy, &kustomization.directory);
    // The listing has the positions that other findings on an inline generator have.
    let listing = copy.graph.listing(directory);
    let document = listing.as_ref().map(|it| &it.document);
    let entries = field(document.unwrap_or(&kustomization.document), "generators");
    let builder = Builder::new(copy.files(), copy.settings, Purpose::Manifest);
    match builder.generators_as_written(directory, entries) {
        Ok(configs) => return Ok(configs),
        Err(Stop::Error(error)) => return Err(error),
        Err(Stop::HandOver(_)) => {}
    }
    // kustomize gathers configurations as it does resources, the inline ones first.
    let (inline, paths): (Vec<&Node>, _) = entries.items().iter().partition(|it| is_inline(it));
    let mut resources = Vec::new();
    for (index, entry) in inline.iter().enumerate() {
        let name = format!("{OUTPUT}/inline-{index}.yaml");
        copy.write(&directory.join(&name), entry.text())?;
        resources.push(Node::from(name));
    }
    resources.extend(paths.into_iter().cloned());
    // A build leaves out local configuration, which `generators` does not.
    let gathering = map! {
        "resources" => Node::list(resources),
        "commonAnnotations" => map! { LOCAL_CONFIG => "false" },
    };
    copy.write(&kustomization.file, &yaml::emit(&gathering))?;
    let text = run.output(directory, &["--reorder", "none"])?;
    let source = copy.files().sources.add_derived(AS_BUILT, text);
    let mut configs = yaml::parse(&source)?;
    for config in configs.iter_mut().filter(|it| is_policy_generator(it)) {
        *config = (generators.recover)(config, directory);
    }
    Ok(configs)
}

/// Writes the objects of the generator with this number, and returns the file's name.
fn write_output(
    copy: &PrivateCopy,
    directory: &Path,
    number: usize,
    objects: &[Node],
) -> Result<String> {
    let mut text = String::new();
    for object in objects {
        let annotations = object.annotations();
        if let Some(entry) = PLUGIN_ANNOTATIONS
            .iter()
            .find_map(|it| annotations.entry(it))
        {
            let message = format!("`{}` cannot be applied to a generated object", entry.key);
            let error = Code::KustomizeFailed.at(entry.key_span.or(entry.value.span), message);
            return Err(error.help("remove it, or build with kustomize and pipe in its output"));
        }
        yaml::emit_document(object, &mut text);
    }
    let name = format!("{number}.yaml");
    copy.write(&directory.join(OUTPUT).join(&name), &text)?;
    Ok(name)
}

/// The output becomes the first component, as kustomize applies components right after generators.
fn write_kustomization(
    copy: &PrivateCopy,
    kustomization: &Kustomization,
    outputs: Vec<String>,
    other_configs: Vec<String>,
) -> Result<()> {
    let component = map! {
        "apiVersion" => "kustomize.config.k8s.io/v1alpha1",
        "kind" => "Component",
        "resources" => Node::list(outputs),
    };
    let directory = kustomization.directory.join(OUTPUT);
    copy.write(
        &directory.join("kustomization.yaml"),
        &yaml::emit(&component),
    )?;
    let mut components = vec![Node::from(OUTPUT)];
    let written = field(&kustomization.document, "components");
    if !written.is_list() && !written.is_null() {
        let error = Code::InvalidKustomization.at(written.span, "`components` is not a list");
        return Err(error.help("start each directory with `- `"));
    }
    components.extend_from_slice(written.items());
    let rest = kustomization.document.filtered(|entry| {
        !["generators", "components"]
            .iter()
            .any(|field| field.eq_ignore_ascii_case(&entry.key))
    });
    let document = rest
        .with("generators", Node::list(other_configs))
        .with("components", Node::list(components));
    copy.write(&kustomization.file, &yaml::emit(&document))
}

/// With `buildMetadata`, kustomize names the file of the copy as an object's origin. This names
/// its generator instead, as kustomize's `OriginFromCustomPlugin` (v5.8.1) does.
pub(super) fn with_generator_as_origin(object: Node, generated: &[Generated]) -> Node {
    let find = || {
        let origin = yaml::parse_embedded(object.annotations().get(ORIGIN)?).ok()?;
        let (directory, name) = origin.first()?["path"].text().rsplit_once(OUTPUT)?;
        let number: usize = name
            .strip_prefix('/')?
            .strip_suffix(".yaml")?
            .parse()
            .ok()?;
        Some((PathBuf::from(directory), generated.get(number)?))
    };
    let Some((directory, generated)) = find() else {
        return object;
    };
    let generator = &generated.generator;
    let configured_by = map! {
        "apiVersion" => generator.api_version(),
        "kind" => generator.object_kind(),
        "name" => generator.name(),
        "namespace" => generator["metadata"]["namespace"].non_empty(),
    };
    let file = files::normalize(&directory.join(&generated.file));
    let origin = map! {
        "configuredIn" => &*file.to_string_lossy(),
        "configuredBy" => configured_by,
    };
    // kustomize indents by two.
    let text = yaml::emit(&origin.in_fixed_order()).replace("\n    ", "\n  ");
    object.with_annotation(ORIGIN, text)
}
