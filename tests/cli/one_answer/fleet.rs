//! A random small fleet, as files, and what each of its clusters should get.

use fastrand::Rng;

use crate::support::policy_text::*;
use crate::support::*;

const GROUP: &str = "policy.open-cluster-management.io";
const CLUSTER_GROUP: &str = "cluster.open-cluster-management.io";
const ENVS: [&str; 3] = ["dev", "edge", "prod"];
const SETS: [&str; 2] = ["first-set", "second-set"];
/// On a cluster with `env: dev`, this is the name that other templates spell out.
const NAME_BY_ENV: &str = "{{hub .ManagedClusterLabels.env hub}}-shared";

/// `None` is undetermined.
pub type Known = Option<bool>;

pub fn any(all: &[Known]) -> Known {
    if all.contains(&Some(true)) {
        Some(true)
    } else if all.contains(&None) {
        None
    } else {
        Some(false)
    }
}

fn one_in(rng: &mut Rng, count: usize) -> bool {
    rng.usize(..count) == 0
}

#[derive(Clone)]
pub struct Cluster {
    pub name: String,
    env: &'static str,
    /// Whether it lacks the object that the templates ask for.
    has_drifted: bool,
}

#[derive(Clone)]
pub struct Template {
    name: String,
    action: &'static str,
    pub is_refused: bool,
    pub ignores_pending: bool,
    dependencies: Vec<String>,
}

impl Template {
    pub fn name_on(&self, cluster: &Cluster) -> String {
        if self.has_templated_name() {
            format!("{}-shared", cluster.env)
        } else {
            self.name.clone()
        }
    }

    pub fn has_templated_name(&self) -> bool {
        self.name == NAME_BY_ENV
    }

    fn text(&self) -> String {
        let prune = if self.is_refused { "Sometimes" } else { "None" };
        format!(
            "    - extraDependencies: [{}]\n      ignorePending: {}\n      objectDefinition: \
             {{apiVersion: {GROUP}/v1, kind: ConfigurationPolicy, metadata: {{name: '{}'}}, spec: \
             {{remediationAction: {}, pruneObjectBehavior: {prune}, object-templates: [{}]}}}}\n",
            self.dependencies.join(", "),
            self.ignores_pending,
            self.name,
            self.action,
            must_have(&config_map("motd", "text: hello")),
        )
    }
}

#[derive(Clone)]
pub struct Policy {
    pub name: String,
    action: Option<&'static str>,
    pub is_disabled: bool,
    pub is_refused: bool,
    dependencies: Vec<String>,
    pub templates: Vec<Template>,
}

impl Policy {
    fn random(rng: &mut Rng, earlier: &[Policy]) -> Self {
        let name = format!("p{}", earlier.len());
        let mut templates = Vec::new();
        for position in 0..rng.usize(1..=3) {
            let name = match rng.usize(..10) {
                0 => "dev-shared".into(),
                1 => NAME_BY_ENV.into(),
                _ => format!("{name}-t{position}"),
            };
            templates.push(Template {
                name,
                action: pick(rng, &["inform", "inform", "enforce"]),
                is_refused: one_in(rng, 8),
                ignores_pending: one_in(rng, 8),
                dependencies: random_dependencies(rng, earlier),
            });
        }
        Self {
            name,
            action: pick(rng, &[None, None, None, Some("inform"), Some("enforce")]),
            is_disabled: one_in(rng, 10),
            is_refused: one_in(rng, 10),
            dependencies: random_dependencies(rng, earlier),
            templates,
        }
    }

    fn text(&self) -> String {
        let mut text = format!(
            "---\napiVersion: {GROUP}/v1\nkind: Policy\n\
             metadata: {{name: {}, namespace: policies}}\n\
             spec:\n  disabled: {}\n  dependencies: [{}]\n",
            self.name,
            self.is_disabled,
            self.dependencies.join(", ")
        );
        if self.is_refused {
            text += "  remediationAction: sometimes\n";
        } else if let Some(action) = self.action {
            text += &format!("  remediationAction: {action}\n");
        }
        text += "  policy-templates:\n";
        for template in &self.templates {
            text += &template.text();
        }
        text
    }
}

/// Only a set or a shared name can lead to a later policy, so cycles are rare.
fn random_dependencies(rng: &mut Rng, earlier: &[Policy]) -> Vec<String> {
    let mut all = Vec::new();
    while !earlier.is_empty() && all.len() < 2 && one_in(rng, 3) {
        let other = pick(rng, earlier);
        let (kind, name) = match rng.usize(..12) {
            0 => {
                let kinds = ["Policy", "PolicySet", "ConfigurationPolicy"];
                (pick(rng, &kinds), "missing".into())
            }
            1 | 2 => ("PolicySet", pick(rng, &SETS).into()),
            3..=7 => {
                let name = pick(rng, &other.templates).name;
                (
                    "ConfigurationPolicy",
                    name.replace(NAME_BY_ENV, "dev-shared"),
                )
            }
            _ => ("Policy", other.name),
        };
        let version = if kind == "PolicySet" { "v1beta1" } else { "v1" };
        let compliance = if one_in(rng, 8) {
            "NonCompliant"
        } else {
            "Compliant"
        };
        all.push(format!(
            "{{apiVersion: {GROUP}/{version}, kind: {kind}, name: {name}, \
             compliance: {compliance}}}"
        ));
    }
    all
}

#[derive(Clone)]
pub struct Binding {
    /// The name of a policy or of a set.
    subject: String,
    /// What its Placement selects; `None` if that Placement is nowhere.
    envs: Option<Vec<&'static str>>,
    pub enforces: bool,
    pub is_restricted: bool,
}

impl Binding {
    fn random(rng: &mut Rng, subject: &str, enforces: bool) -> Self {
        let mut envs = ENVS.to_vec();
        rng.shuffle(&mut envs);
        envs.truncate(pick(rng, &[1, 2, 2, 3, 3]));
        Self {
            subject: subject.into(),
            envs: (!one_in(rng, 8)).then_some(envs),
            enforces,
            is_restricted: enforces && rng.bool(),
        }
    }

    pub fn selects(&self, cluster: &Cluster) -> Known {
        Some(self.envs.as_ref()?.contains(&cluster.env))
    }

    pub fn is_of_set(&self) -> bool {
        SETS.contains(&self.subject.as_str())
    }

    fn text(&self, number: usize) -> String {
        let metadata = format!("metadata: {{name: route-{number}, namespace: policies}}");
        let kind = if self.is_of_set() {
            "PolicySet"
        } else {
            "Policy"
        };
        // A Placement that only the old version has is deleted, which is not the same as unknown.
        let stem = if self.envs.is_some() {
            "route"
        } else {
            "nowhere"
        };
        let mut text = format!(
            "---\napiVersion: {GROUP}/v1\nkind: PlacementBinding\n{metadata}\n\
             placementRef: {{apiGroup: {CLUSTER_GROUP}, kind: Placement, name: {stem}-{number}}}\n\
             subjects: [{{apiGroup: {GROUP}, kind: {kind}, name: {}}}]\n",
            self.subject
        );
        if self.enforces {
            text += "bindingOverrides: {remediationAction: enforce}\n";
        }
        if self.is_restricted {
            text += "subFilter: restricted\n";
        }
        if let Some(envs) = &self.envs {
            text += &format!(
                "---\n{{apiVersion: {CLUSTER_GROUP}/v1beta1, kind: Placement, {metadata}, \
                 spec: {{{}}}}}\n",
                on_env(&envs.join(", "))
            );
        }
        text
    }
}

/// One policy on one cluster.
pub struct Answer {
    pub is_placed: Known,
    pub is_enforced_by_binding: Known,
    /// Whether each template is enforced, if the cluster gets the policy.
    pub enforced: Vec<Known>,
}

impl Answer {
    /// In the words of `preview`.
    pub fn mode(&self) -> &'static str {
        match (self.is_placed, any(&self.enforced)) {
            (Some(false), _) => "absent",
            (Some(true), Some(true)) => "enforce",
            (Some(true), Some(false)) => "inform",
            _ => "undetermined",
        }
    }
}

#[derive(Clone)]
pub struct Fleet {
    pub clusters: Vec<Cluster>,
    pub policies: Vec<Policy>,
    /// The members of each of [`SETS`].
    members: [Vec<String>; 2],
    bindings: Vec<Binding>,
}

impl Fleet {
    pub fn random(rng: &mut Rng) -> Self {
        let mut clusters = Vec::new();
        for number in 0..rng.usize(3..=5) {
            clusters.push(Cluster {
                name: format!("c{number}"),
                env: pick(rng, &ENVS),
                has_drifted: one_in(rng, 5),
            });
        }
        let mut policies = Vec::new();
        for _ in 0..rng.usize(3..=6) {
            policies.push(Policy::random(rng, &policies));
        }
        let members = SETS.map(|_| {
            let mut names = Vec::from_iter(policies.iter().map(|it| it.name.clone()));
            rng.shuffle(&mut names[..3]);
            names.truncate(rng.usize(1..=2));
            names
        });
        let unbound = Self {
            clusters,
            policies,
            members,
            bindings: Vec::new(),
        };
        unbound.with_other_bindings(rng)
    }

    pub fn with_other_bindings(&self, rng: &mut Rng) -> Self {
        let mut bindings = Vec::new();
        for policy in &self.policies {
            if !one_in(rng, 8) {
                bindings.push(Binding::random(rng, &policy.name, false));
            }
            if one_in(rng, 3) {
                bindings.push(Binding::random(rng, &policy.name, true));
            }
        }
        for set in SETS {
            if rng.bool() {
                let enforces = one_in(rng, 3);
                bindings.push(Binding::random(rng, set, enforces));
            }
        }
        Self {
            bindings,
            ..self.clone()
        }
    }

    pub fn bindings_of(&self, policy: &Policy) -> Vec<&Binding> {
        let mut subjects = vec![policy.name.as_str()];
        for (set, members) in SETS.iter().zip(&self.members) {
            if members.contains(&policy.name) {
                subjects.push(set);
            }
        }
        let all = self.bindings.iter();
        Vec::from_iter(all.filter(|it| subjects.contains(&it.subject.as_str())))
    }

    /// Whether no binding has it, but a set that something else may bind does.
    pub fn is_only_in_unbound_set(&self, policy: &Policy) -> bool {
        let is_member = self.members.iter().any(|it| it.contains(&policy.name));
        is_member && self.bindings_of(policy).is_empty()
    }

    pub fn answer(&self, policy: &Policy, cluster: &Cluster) -> Answer {
        let (mut placing, mut enforcing) = (Vec::new(), Vec::new());
        for binding in self.bindings_of(policy) {
            if !binding.is_restricted && !policy.is_disabled && !policy.is_refused {
                placing.push(binding.selects(cluster));
            }
            if binding.enforces {
                enforcing.push(binding.selects(cluster));
            }
        }
        let mut enforced = Vec::new();
        for template in &policy.templates {
            let action = policy.action.unwrap_or(template.action);
            enforced.push(any(&[Some(action == "enforce"), any(&enforcing)]));
        }
        Answer {
            is_placed: any(&placing),
            is_enforced_by_binding: any(&enforcing),
            enforced,
        }
    }

    pub fn sources(&self) -> String {
        let mut text = String::from_iter(self.policies.iter().map(Policy::text));
        for (set, members) in SETS.iter().zip(&self.members) {
            text += &format!(
                "---\n{{apiVersion: {GROUP}/v1beta1, kind: PolicySet, \
                 metadata: {{name: {set}, namespace: policies}}, spec: {{policies: [{}]}}}}\n",
                members.join(", ")
            );
        }
        for (number, binding) in self.bindings.iter().enumerate() {
            text += &binding.text(number);
        }
        text
    }

    /// Writes the exports, and returns the settings that name them.
    pub fn write_exports(&self, sandbox: &Sandbox) -> String {
        let mut settings = "inventory: exports/hub.yaml\nspokes:\n".to_string();
        let mut hub = format!(
            "{{apiVersion: {CLUSTER_GROUP}/v1beta2, kind: ManagedClusterSet, \
             metadata: {{name: global}}, \
             spec: {{clusterSelector: {{selectorType: LabelSelector, labelSelector: {{}}}}}}}}\n\
             ---\n{{apiVersion: {CLUSTER_GROUP}/v1beta2, kind: ManagedClusterSetBinding, \
             metadata: {{name: global, namespace: policies}}, spec: {{clusterSet: global}}}}\n"
        );
        for cluster in &self.clusters {
            let (name, env) = (&cluster.name, cluster.env);
            hub += &format!(
                "---\n{{apiVersion: {CLUSTER_GROUP}/v1, kind: ManagedCluster, \
                 metadata: {{name: {name}, labels: {{env: {env}}}}}, \
                 spec: {{hubAcceptsClient: true}}}}\n"
            );
            let mut export = WHOLE_CLUSTER.to_string();
            if !cluster.has_drifted {
                export += &stream(&[&config_map("motd", "text: hello")]);
            }
            sandbox.write(&format!("exports/{name}.yaml"), export);
            settings += &format!("  {name}: exports/{name}.yaml\n");
        }
        sandbox.write("exports/hub.yaml", hub);
        settings
    }
}
