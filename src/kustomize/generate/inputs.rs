//! The `envs`, `literals` and `files` of a generated ConfigMap or Secret. Follows `Load` in
//! `api/kv` (kustomize v5.8.1).
//!
//! Any of these may hold a password, so no message here quotes one.

use crate::diagnostic::Span;
use crate::kustomize::directory::Directory;
use crate::kustomize::shape::{optional_string, strings};
use crate::kustomize::stop::{Stop, hand_over, invalid};
use crate::yaml::{Node, Text};

/// kustomize stops reading an env file, without a word, at a line of about this length.
const LONGEST_LINE: usize = 65_000;

pub(super) struct Input {
    pub key: Text,
    pub value: Vec<u8>,
    /// The item of the kustomization that gave it.
    pub span: Span,
}

type Take<'a> = &'a mut dyn FnMut(Input) -> Result<(), Stop>;

/// Passes on each input of a generator's entry as soon as it is read.
pub(super) fn read_inputs(
    entry: &Node,
    is_secret: bool,
    directory: Directory,
    take: Take,
) -> Result<(), Stop> {
    let read = |item: &Node, path: &str| {
        let bytes = directory.bytes(&Node::from(path).at(item.span));
        match bytes {
            // This may be a literal in the wrong list, whose "path" is a password.
            Err(Stop::Error(error)) if is_secret && item.text().contains('=') => {
                let error = error
                    .code
                    .at(item.span, "cannot read the file that this names");
                let help = "name a file below the kustomization, or move a value to `literals`";
                Err(error.help(help).into())
            }
            _ => bytes,
        }
    };
    let mut env_files = Vec::from_iter(strings(&entry["envs"])?);
    if !optional_string(&entry["env"])?.is_empty() {
        env_files.push(&entry["env"]);
    }
    for path in env_files {
        read_env_file(&read(path, path.text())?, path.span, take)?;
    }
    for item in strings(&entry["literals"])? {
        take(literal(item)?)?;
    }
    for item in strings(&entry["files"])? {
        let (key, path) = key_and_path(item)?;
        take(Input {
            key: key.into(),
            value: read(item, path)?,
            span: item.span,
        })?;
    }
    Ok(())
}

fn read_env_file(bytes: &[u8], span: Span, take: Take) -> Result<(), Stop> {
    if bytes
        .split(|byte| *byte == b'\n')
        .any(|line| line.len() > LONGEST_LINE)
    {
        return hand_over(span, "a very long line in an env file");
    }
    let Ok(text) = str::from_utf8(bytes) else {
        return invalid(span, "this file is not valid UTF-8", "save it as UTF-8");
    };
    for line in text.strip_prefix('\u{FEFF}').unwrap_or(text).split('\n') {
        let line = line.strip_suffix('\r').unwrap_or(line).trim_start();
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if !key.is_empty() && !key.starts_with('#') {
            take(Input {
                key: key.into(),
                value: value.into(),
                span,
            })?;
        }
    }
    Ok(())
}

fn literal(item: &Node) -> Result<Input, Stop> {
    let (key, mut value) = item.text().split_once('=').unwrap_or_default();
    if key.is_empty() {
        return invalid(
            item.span,
            "this literal has no key",
            "write it as `key=value`",
        );
    }
    if let [b'"', .., b'"'] | [b'\'', .., b'\''] = value.as_bytes() {
        value = &value[1..value.len() - 1];
    }
    if value.contains(|c: char| c.is_control() && !"\n\t\r".contains(c)) {
        return hand_over(item.span, "a literal with a control character");
    }
    Ok(Input {
        key: key.into(),
        value: value.into(),
        span: item.span,
    })
}

fn key_and_path(item: &Node) -> Result<(&str, &str), Stop> {
    let text = item.text();
    let file_name = text.rsplit('/').next().unwrap_or(text);
    let (key, path) = text.split_once('=').unwrap_or((file_name, text));
    if key.is_empty() || path.is_empty() || path.contains('=') {
        let help = "write it as `path` or `key=path`";
        return invalid(item.span, "this does not name a file", help);
    }
    Ok((key, path))
}
