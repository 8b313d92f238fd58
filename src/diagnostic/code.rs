//! The stable codes. `codes.md` explains each, and a test keeps the two in step.

use serde::{Deserialize, Serialize};

/// Whether a diagnostic stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

macro_rules! codes {
    ($($severity:ident { $($variant:ident = $name:literal,)* })*) => {
        /// The kind of an error or warning. Its name never changes, because users write it in their
        /// files.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Code {
            $($(#[serde(rename = $name)] $variant,)*)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$($(Code::$variant,)*)*];

            pub fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            pub fn severity(self) -> Severity {
                match self { $($(Self::$variant)|* => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    Error {
        YamlSyntax = "yaml-syntax",
        UnquotedTemplate = "unquoted-template",
        DuplicateKey = "duplicate-key",
        LimitExceeded = "limit-exceeded",
        UnreadableFile = "unreadable-file",
        OutsideBoundary = "outside-boundary",
        AmbiguousBase = "ambiguous-base",
        NotAGenerator = "not-a-generator",
        UnknownField = "unknown-field",
        WrongType = "wrong-type",
        MissingField = "missing-field",
        InvalidValue = "invalid-value",
        InvalidName = "invalid-name",
        DuplicateName = "duplicate-name",
        ConflictingFields = "conflicting-fields",
        InvalidSelector = "invalid-selector",
        InvalidLabel = "invalid-label",
        InvalidPlacementFile = "invalid-placement-file",
        SetOnEveryCluster = "set-on-every-cluster",
        MovesToEveryCluster = "moves-to-every-cluster",
        NearMissName = "near-miss-name",
        DependencyCycle = "dependency-cycle",
        InvalidManifest = "invalid-manifest",
        PolicyTooLarge = "policy-too-large",
        InvalidPatch = "invalid-patch",
        InvalidKustomization = "invalid-kustomization",
        KustomizeFailed = "kustomize-failed",
        InvalidResourceList = "invalid-resource-list",
        NotOurObject = "not-our-object",
        WithheldSource = "withheld-source",
        InvalidInventory = "invalid-inventory",
        NotMigrated = "not-migrated",
        MigrationUnproved = "migration-unproved",
        CannotRun = "cannot-run",
        TemplateSyntax = "template-syntax",
        TemplateFails = "template-fails",
        TemplateLimit = "template-limit",
    }
    Warning {
        LegacyPlacement = "legacy-placement",
        SuspectSelector = "suspect-selector",
        EveryCluster = "every-cluster",
        SimilarName = "similar-name",
        NoEffect = "no-effect",
        UnusedDocument = "unused-document",
        RepeatedKey = "repeated-key",
        SkippedFile = "skipped-file",
        InvalidNamespace = "invalid-namespace",
        TemplateNameShared = "template-name-shared",
        WaitsForDisabled = "waits-for-disabled",
        EmbeddedEnforce = "embedded-enforce",
        EmbeddedInform = "embedded-inform",
        NumberChanged = "number-changed",
        NamelessMustnothave = "nameless-mustnothave",
        PlainSecret = "plain-secret",
        BrokenTemplate = "broken-template",
        PatchIgnored = "patch-ignored",
        FunctionSkipped = "function-skipped",
        NotLocalConfig = "not-local-config",
        OrphanedOutput = "orphaned-output",
        DanglingReference = "dangling-reference",
        NameInTwoBuilds = "name-in-two-builds",
        SuspectObject = "suspect-object",
        RefusedObject = "refused-object",
        EnforcedStatus = "enforced-status",
        EndlessRewrite = "endless-rewrite",
        UnreadableValue = "unreadable-value",
        SecondOperatorGroup = "second-operator-group",
        OutagePrunes = "outage-prunes",
        StopsRollout = "stops-rollout",
        LeftoverPlaceholder = "leftover-placeholder",
        NoNamespace = "no-namespace",
        LargePolicy = "large-policy",
        InvalidPlacement = "invalid-placement",
        NoCluster = "no-cluster",
        NotAccepted = "not-accepted",
        MissingDependency = "missing-dependency",
        UnknownDependency = "unknown-dependency",
        TemplateCollision = "template-collision",
        RepeatedId = "repeated-id",
        ConflictingId = "conflicting-id",
        NotInCatalog = "not-in-catalog",
        AccountMayNotRead = "account-may-not-read",
        TemplateMissingValue = "template-missing-value",
        TemplateGarbledValue = "template-garbled-value",
        TemplatePlainSecret = "template-plain-secret",
        TemplateReadsOwnObject = "template-reads-own-object",
        PoliciesFight = "policies-fight",
    }
}
