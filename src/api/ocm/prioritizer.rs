//! A Placement's `prioritizerPolicy`. Follows `getWeights` and `mergeWeights` (ocm v1.3.1).

use super::cluster::ClusterResource;
use crate::diagnostic::{Code, Result, Span};
use crate::yaml::Node;

const ADD_ON: &str = "AddOn";

/// What the scheduler scores clusters by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prioritizer {
    /// Prefers the clusters that other Placements chose least.
    Balance,
    /// Prefers the clusters that it chose before.
    Steady,
    AddOn,
    Allocatable(ClusterResource),
}

#[derive(Clone, Copy, Debug)]
pub struct Weighted {
    pub prioritizer: Prioritizer,
    /// Never zero.
    pub weight: i64,
}

/// A prioritizer as it is written. The hub checks the name only if the weight is not zero.
struct Written<'a> {
    name: &'a str,
    weight: i64,
    span: Span,
}

/// The prioritizers that are in force under a policy.
pub(super) fn in_force(policy: &Node) -> Result<Vec<Weighted>> {
    let mut entries = defaults(&policy["mode"])?;
    for configuration in policy["configurations"].items() {
        let coordinate = &configuration["scoreCoordinate"];
        let weight = configuration["weight"].as_i64().unwrap_or(1);
        if coordinate.is_null() {
            let error = Code::InvalidPlacement
                .at(configuration.span, "a prioritizer has no `scoreCoordinate`");
            return Err(error.help("add one, such as `{builtIn: Steady}`"));
        }
        if coordinate["type"].text() == ADD_ON && coordinate["addOn"].is_null() && weight != 0 {
            let error =
                Code::InvalidPlacement.at(coordinate.span, "an `AddOn` prioritizer has no `addOn`");
            return Err(error.help("add `addOn`, with `resourceName` and `scoreName`"));
        }
        let name = if coordinate["type"].text() == ADD_ON {
            ADD_ON
        } else {
            coordinate["builtIn"].text()
        };
        // Each add-on has a score of its own, so none replaces another.
        if name != ADD_ON {
            entries.retain(|earlier| earlier.name != name);
        }
        entries.push(Written {
            name,
            weight,
            span: configuration.span,
        });
    }
    entries.retain(|entry| entry.weight != 0);
    entries.iter().map(Written::checked).collect()
}

fn defaults(mode: &Node) -> Result<Vec<Written<'static>>> {
    let default = |name| Written {
        name,
        weight: 1,
        span: Span::NONE,
    };
    match mode.text() {
        "" | "Additive" => Ok(vec![default("Balance"), default("Steady")]),
        "Exact" => Ok(Vec::new()),
        word => Err(Code::InvalidPlacement
            .at(mode.span, format!("`{word}` is not a prioritizer mode"))
            .help("write `Additive` or `Exact`")),
    }
}

impl Written<'_> {
    fn checked(&self) -> Result<Weighted> {
        let prioritizer = match self.name {
            "Balance" => Prioritizer::Balance,
            "Steady" => Prioritizer::Steady,
            ADD_ON => Prioritizer::AddOn,
            "ResourceAllocatableCPU" => Prioritizer::Allocatable(ClusterResource::Cpu),
            "ResourceAllocatableMemory" => Prioritizer::Allocatable(ClusterResource::Memory),
            name => {
                let message = format!("`{name}` is not a prioritizer");
                let help = "write `Balance`, `Steady`, `ResourceAllocatableCPU` or \
                            `ResourceAllocatableMemory`";
                return Err(Code::InvalidPlacement.at(self.span, message).help(help));
            }
        };
        Ok(Weighted {
            prioritizer,
            weight: self.weight,
        })
    }
}
