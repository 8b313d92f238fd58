//! A run of one cluster's controllers, from what it holds until nothing changes.
//!
//! A [`Simulation`] has what all clusters share, and a [`Run`] is its course on one. The run starts
//! from the best that is known: the templates in the cluster's export, else the status on the hub,
//! else the old version as if it had settled. The add-on then applies and removes templates as their
//! dependencies allow, and each template that is due is evaluated. What it writes or deletes makes
//! others due. The result is a list of [`Event`]s, each with the doubts that it rests on.
//!
//! Only the policies that a change reaches are looked at.

mod addon;
mod evaluation;
mod event;
mod gate;
mod hub_status;
mod live;
mod model;
mod object_name;
mod objects;
mod outside;
mod pruning;
mod run;
mod situation;
mod slot;
mod start;
mod states;
mod target;
mod targets;
mod unknown_writes;
mod waking;
mod watchers;

pub use evaluation::MOST_ROUNDS;
pub use event::{Cause, Event, Happening, Uncertainty};
pub use gate::{Blocker, GateState, Note};
pub use hub_status::{HubStatus, Reported};
pub use live::{
    TEMPLATE_KINDS, has_running_templates, related_objects, reported_judgement,
    running_configurations, runs_policy,
};
pub use model::{AFTER, BEFORE, Simulation};
pub use object_name::{ObjectName, entries_by_object};
pub use run::{Run, Start};
pub use situation::{Routing, Situation};
pub use states::States;
pub use targets::Targets;
pub use watchers::Interest;
