//! From a PolicyGenerator to its objects. Every way into the program comes through [`Engine`],
//! except for a PolicyGenTemplate.

mod action;
mod binding;
pub mod config;
mod direct;
mod distinct;
mod engine;
mod expanders;
pub mod gen_template;
mod manifest;
mod naming;
mod objects;
mod placement;
mod placement_file;
mod placement_spec;
mod policy;
mod risks;
mod template;
mod template_names;
mod unused;
mod wrapping;

pub use distinct::check_distinct;
pub use engine::Engine;
pub use manifest::patched;
pub use placement_spec::standard_tolerations;
