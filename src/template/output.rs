//! The text that a run writes, and where each piece of it came from.

use std::ops::Range;

use super::fault::{Evaluated, check_bytes, check_items};
use super::series;

#[derive(Default)]
pub struct Output {
    pub bytes: Vec<u8>,
    pub pieces: Vec<Piece>,
}

pub struct Piece {
    /// Its bytes in the output.
    pub range: Range<usize>,
    /// The text or the action in the template.
    pub origin: Range<usize>,
    /// Whether an action printed it.
    pub is_value: bool,
    pub is_secret: bool,
}

impl Output {
    pub fn push(
        &mut self,
        bytes: &[u8],
        origin: Range<usize>,
        is_value: bool,
        is_secret: bool,
    ) -> Evaluated<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let range = self.bytes.len()..self.bytes.len() + bytes.len();
        check_bytes(range.end)?;
        check_items(self.pieces.len())?;
        if range.end > series::LARGE_TEXT {
            series::become_large();
        }
        self.bytes.extend_from_slice(bytes);
        self.pieces.push(Piece {
            range,
            origin,
            is_value,
            is_secret,
        });
        Ok(())
    }

    /// Keeps the first `count` pieces.
    pub fn truncate(&mut self, count: usize) {
        self.pieces.truncate(count);
        self.bytes
            .truncate(self.pieces.last().map_or(0, |piece| piece.range.end));
    }

    /// Whether what is written next goes on a line that is a YAML comment.
    pub fn is_in_comment(&self) -> bool {
        let recent = &self.bytes[self.bytes.len().saturating_sub(500)..];
        let line = recent
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        line.trim_ascii_start().starts_with(b"#")
    }

    /// The start of the cluster's action that what the hub writes next goes into, if there is one.
    pub fn open_action(&self) -> Option<&[u8]> {
        let recent = &self.bytes[self.bytes.len().saturating_sub(500)..];
        let last = recent
            .windows(2)
            .rposition(|pair| pair == b"{{" || pair == b"}}")?;
        recent[last..].strip_prefix(b"{{")
    }

    pub fn secret_ranges(&self) -> Vec<Range<usize>> {
        let secret = self.pieces.iter().filter(|piece| piece.is_secret);
        secret.map(|piece| piece.range.clone()).collect()
    }
}
