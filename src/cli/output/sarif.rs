//! Findings as SARIF 2.1.0, for code scanning.

use serde_json::{Value, json};

use super::findings::place_for_code_host;
use crate::cli::manual;
use crate::diagnostic::{Code, Finding, Location};

/// The paths of the findings must start at the repository's root.
pub fn document(findings: &[Finding]) -> Value {
    let mut codes = Code::ALL.to_vec();
    codes.retain(|code| findings.iter().any(|finding| finding.code == *code));
    let rules = codes.iter().map(|&code| {
        json!({
            "id": code.name(),
            "shortDescription": {"text": manual::cause_of(code)},
            "defaultConfiguration": {"level": code.severity().name()},
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "policy-generator",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules),
            }},
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(findings.iter().map(result)),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    // In a message, brackets mark a link, and braces a placeholder.
    let mut text = String::new();
    for character in finding.explanation().chars() {
        match character {
            '[' | ']' | '\\' => text.extend(['\\', character]),
            '{' | '}' => text.extend([character, character]),
            _ => text.push(character),
        }
    }
    json!({
        "ruleId": finding.code.name(),
        "level": finding.severity.name(),
        "message": {"text": text},
        "locations": [location(&place_for_code_host(finding))],
    })
}

fn location(location: &Location) -> Value {
    let mut uri = String::new();
    for byte in location.file.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri},
        "region": {
            "startLine": location.line.unwrap_or(1),
            "startColumn": location.column.unwrap_or(1),
        },
    }})
}
