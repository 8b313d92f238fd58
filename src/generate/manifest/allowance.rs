//! Limits on what one policy, and all those of a generator, take in.
//!
//! The limits on each file are not enough, as a directory has many and many policies may name one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::diagnostic::{Code, Result, Span};
use crate::files::MAX_MANIFEST_VALUES;
use crate::yaml::Node;

const MAX_OUTPUT_BYTES: usize = 256 << 20;
const MAX_POLICY_BYTES: usize = 64 << 20;

/// How deep a manifest stands in a Policy.
const WRAPPING_DEPTH: usize = 6;

/// What one policy has taken in so far.
pub struct SizeAllowance<'a> {
    values: AtomicUsize,
    bytes: AtomicUsize,
    /// The bytes of all the generator's policies.
    total_bytes: &'a AtomicUsize,
}

#[derive(Default)]
struct Size {
    values: usize,
    /// Roughly, as printed.
    bytes: usize,
}

impl Size {
    fn add(&mut self, node: &Node, depth: usize) {
        self.values += 1;
        if node.is_scalar() {
            let text = node.text();
            let lines = 1 + text.bytes().filter(|&byte| byte == b'\n').count();
            self.bytes += text.len() + lines * depth * 4;
        }
        for entry in node.entries() {
            self.bytes += entry.key.len();
            self.add(&entry.value, depth + 1);
        }
        for item in node.items() {
            self.add(item, depth + 1);
        }
    }
}

impl<'a> SizeAllowance<'a> {
    pub(super) fn new(total_bytes: &'a AtomicUsize) -> Self {
        Self {
            values: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
            total_bytes,
        }
    }

    /// Counts documents that were read for the path at `span`.
    pub(super) fn charge(&self, documents: &[Node], span: Span) -> Result<()> {
        let mut size = Size::default();
        for document in documents {
            size.add(document, WRAPPING_DEPTH);
        }
        self.values.fetch_add(size.values, Relaxed);
        self.bytes.fetch_add(size.bytes, Relaxed);
        self.total_bytes.fetch_add(size.bytes, Relaxed);
        self.check(span)
    }

    /// Fails once a limit has been passed, so that nothing more is read.
    pub(super) fn check(&self, span: Span) -> Result<()> {
        let excess = if self.values.load(Relaxed) > MAX_MANIFEST_VALUES {
            format!("have more than {MAX_MANIFEST_VALUES} values")
        } else if self.bytes.load(Relaxed) > MAX_POLICY_BYTES {
            format!("would print as more than {} MiB", MAX_POLICY_BYTES >> 20)
        } else if self.total_bytes.load(Relaxed) > MAX_OUTPUT_BYTES {
            // Which policy passes this limit depends on the order of the threads.
            let size = MAX_OUTPUT_BYTES >> 20;
            let message = format!("this generator would print more than {size} MiB");
            let error = Code::LimitExceeded.at(Span::NONE, message);
            return Err(error.help("spread its policies over several generators"));
        } else {
            return Ok(());
        };
        let error = Code::LimitExceeded.at(span, format!("the manifests of a policy {excess}"));
        let help = "spread them over several policies; a hub takes no Policy over 1.5 MiB";
        Err(error.help(help).said_once())
    }
}
