//! Bytes to text, within the size limit.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::git::is_in_git_directory;
use super::paths::{display, shortest};
use super::tree::{EntryKind, Resolved, unreadable};
use crate::diagnostic::{Code, Diagnostic, Result, Source, Sources, Span};

/// The most that one file, or standard input, may hold.
pub const MAX_FILE_BYTES: u64 = 128 << 20;

/// The most that a file may hold if a generator or a kustomization names it. No API server takes an
/// object over 3 MiB.
const MAX_MANIFEST_BYTES: u64 = 16 << 20;
pub const MAX_MANIFEST_VALUES: usize = 1_000_000;

pub(super) fn check_manifest_size(file: &Resolved) -> Result<()> {
    if file.size > MAX_MANIFEST_BYTES {
        return Err(too_large(&display(&file.path), MAX_MANIFEST_BYTES).help("split it"));
    }
    Ok(())
}

fn too_large(name: &str, limit: u64) -> Diagnostic {
    Code::LimitExceeded.at(
        Span::NONE,
        format!("`{name}` is larger than {} MiB", limit >> 20),
    )
}

/// All of a reader that is expected to hold `size` bytes.
pub fn read_limited(reader: impl Read, name: &str, size: u64) -> Result<Vec<u8>> {
    if size > MAX_FILE_BYTES {
        return Err(too_large(name, MAX_FILE_BYTES));
    }
    let bytes = read_all(reader.take(MAX_FILE_BYTES + 1), size as usize)
        .map_err(|cause| unreadable(Path::new(name), &cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        Err(too_large(name, MAX_FILE_BYTES))
    } else {
        Ok(bytes)
    }
}

/// A file that gives just its known size when asked for more has ended, which saves asking again.
fn read_all(mut reader: impl Read, size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size > 0 {
        bytes = vec![0; size + 1];
        let count = reader.read(&mut bytes)?;
        bytes.truncate(count);
        if count == size {
            return Ok(bytes);
        }
    }
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The name to show for a file, and its bytes.
pub fn read_bytes(Resolved { path, size, .. }: &Resolved) -> Result<(String, Vec<u8>)> {
    let name = display(path);
    if is_in_git_directory(path) {
        let message = format!("`{name}` is one of git's own files, which are never read");
        let error = Code::OutsideBoundary.at(Span::NONE, message);
        return Err(error.help("name a file that can be committed"));
    }
    let file = File::open(shortest(path)).map_err(|cause| unreadable(Path::new(&name), &cause))?;
    let bytes = read_limited(file, &name, *size)?;
    Ok((name, bytes))
}

/// The text of a file that is only searched, in which a bad byte does no harm. It is empty for
/// anything but a regular file that can be read.
pub fn text_to_search(file: &Resolved) -> String {
    if file.kind != EntryKind::File {
        return String::new();
    }
    match read_bytes(file) {
        Ok((_, bytes)) => encoding_rs::UTF_8.decode(&bytes).0.into(),
        Err(_) => String::new(),
    }
}

/// Adds bytes to the sources as text. They are UTF-8 unless a byte order mark says otherwise.
pub fn decode(name: String, bytes: Vec<u8>, sources: &Sources) -> Result<Arc<Source>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let text = match text {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).expect("it decoded unchanged")
        }
        text => text.into_owned(),
    };
    let source = sources.add(name, text);
    match is_malformed
        .then(|| source.text.find(char::REPLACEMENT_CHARACTER))
        .flatten()
    {
        Some(offset) => {
            let error = Code::YamlSyntax.at(
                source.span.with_range(offset..offset),
                "this is not valid UTF-8",
            );
            Err(error.help("save the file as UTF-8"))
        }
        None => Ok(source),
    }
}
