//! A real API server on loopback judges our output, with the CRDs of Open Cluster Management.

use crate::server::ApiServer;
use crate::support::*;

#[test]
#[ignore = "needs SUITES"]
fn the_api_server_accepts_what_is_generated() {
    let crds = suites().join("crds");
    let server = ApiServer::start();
    let kubectl = |arguments: &[&str], input: &str| server.kubectl(arguments, input);
    kubectl(
        &["apply", "--server-side", "-f", crds.to_str().unwrap()],
        "",
    )
    .ok();
    kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "").ok();
    kubectl(&["create", "namespace", "hub"], "").ok();
    let submit = |objects: &str| {
        kubectl(
            &[
                "apply",
                "--dry-run=server",
                "--validate=strict",
                "-n",
                "hub",
                "-f",
                "-",
            ],
            objects,
        )
    };

    for case in [
        "rich-placement",
        "inheritance",
        "sharing",
        "templates",
        "legacy",
    ] {
        let output = Sandbox::copy_of(&format!("testdata/cases/{case}"))
            .run(&["policy-generator.yaml"])
            .ok();
        assert_eq!(
            submit(&output.stdout).ok().stdout.lines().count(),
            output.objects().len(),
            "{case}"
        );
        // The server does not look inside a Policy. The add-on turns `informonly` into `inform`
        // before it applies a template.
        let policies = objects(&output.stdout.replace("InformOnly", "inform"));
        let templates = policies
            .iter()
            .flat_map(|policy| items(&policy["spec"]["policy-templates"]))
            .map(|each| &each["objectDefinition"]);
        submit(
            &templates
                .filter(|template| template["kind"] == "ConfigurationPolicy")
                .map(|template| format!("{template}\n"))
                .collect::<String>(),
        )
        .ok();
    }
    let migrated = Sandbox::copy_of("testdata/migration/before");
    migrated.run(&["migrate", ".", "--write"]).ok();
    let built = ["shared", "team-a", "team-b"]
        .map(|directory| migrated.run(&["build", directory]).ok().stdout)
        .concat();
    submit(&built).ok().prints("managedclustersetbinding");
    submit(&built.replace("tolerations:", "toleration:"))
        .exits(1)
        .says("unknown field");
}
