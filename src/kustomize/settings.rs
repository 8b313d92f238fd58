//! What the user asks of every kustomize build.

use std::path::PathBuf;

/// How kustomizations are built.
#[derive(Clone, Debug, Default)]
pub struct BuildSettings {
    pub enable_helm: bool,
    /// Lifts kustomize's rule that files lie below their kustomization.
    pub load_anywhere: bool,
    pub always_hand_over: bool,
    /// The kustomize or kubectl to run, if the user named one.
    pub program: Option<PathBuf>,
    /// Says on stderr what is run, and why.
    pub debug: bool,
}
