//! A real API server on loopback judges our output, with the CRDs of Open Cluster Management.

use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn start(sandbox: &Sandbox, program: &str, arguments: &str) -> Server {
    let mut command = sandbox.program(program, &arguments.split_whitespace().collect::<Vec<_>>());
    Server(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap_or_else(|cause| panic!("cannot run {program}: {cause}")),
    )
}

#[test]
#[ignore = "needs SUITES"]
fn the_api_server_accepts_what_is_generated() {
    let crds = suites().join("crds");
    let [client, peer, port] = [(); 3]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|socket| socket.local_addr().unwrap().port());
    let token = format!("{:x}", fastrand::u128(..));
    let sandbox = Sandbox::new(&[("tokens.csv", &format!("{token},admin,1,system:masters"))]);
    sandbox
        .host("openssl", &["genrsa", "-out", "sa.key", "2048"])
        .ok();
    let [client, peer] = [client, peer].map(|port| format!("http://127.0.0.1:{port}"));
    let _etcd = start(
        &sandbox,
        "etcd",
        &format!(
            "--name t --data-dir etcd --listen-client-urls {client} \
             --advertise-client-urls {client} --listen-peer-urls {peer} \
             --initial-advertise-peer-urls {peer} --initial-cluster t={peer}"
        ),
    );
    let _server = start(
        &sandbox,
        "kube-apiserver",
        &format!(
            "--etcd-servers={client} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
             --secure-port={port} \
             --external-hostname=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=certs \
             --service-cluster-ip-range=10.0.0.0/24 \
             --service-account-issuer=https://127.0.0.1:{port} \
             --service-account-key-file=sa.key --service-account-signing-key-file=sa.key \
             --token-auth-file=tokens.csv --authorization-mode=RBAC --anonymous-auth=false"
        ),
    );
    let connection = [
        &format!("--server=https://127.0.0.1:{port}"),
        &format!("--token={token}"),
        "--certificate-authority=certs/apiserver.crt",
    ];
    let kubectl = |arguments: &[&str], input: &str| {
        run(
            &mut sandbox.program("kubectl", &[&connection, arguments].concat()),
            input,
        )
    };
    let deadline = Instant::now() + Duration::from_secs(120);
    while kubectl(&["get", "--raw", "/readyz"], "").stdout != "ok" {
        assert!(Instant::now() < deadline, "the API server did not start");
        std::thread::sleep(Duration::from_millis(250));
    }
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
