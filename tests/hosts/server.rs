//! etcd and kube-apiserver on loopback, for the length of a test.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::*;

/// A server that ends with its test.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn start(sandbox: &Sandbox, program: &str, arguments: &str) -> Process {
    let mut command = sandbox.program(program, &Vec::from_iter(arguments.split_whitespace()));
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    Process(child.unwrap_or_else(|cause| panic!("cannot run {program}: {cause}")))
}

/// Its kubeconfig has the contexts `admin`, which is current, and `guest`, who has no rights.
pub struct ApiServer {
    _processes: [Process; 2],
    pub sandbox: Sandbox,
}

impl ApiServer {
    pub fn start() -> Self {
        let [client, peer, port] = [(); 3]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|socket| socket.local_addr().unwrap().port());
        let [admin, guest] = [(); 2].map(|()| format!("{:x}", fastrand::u128(..)));
        let tokens = format!("{admin},admin,1,system:masters\n{guest},guest,2,guests\n");
        let context = |name| json!({"name": name, "context": {"cluster": "test", "user": name}});
        let user = |name, token| json!({"name": name, "user": {"token": token}});
        let kubeconfig = json!({
            "clusters": [{"name": "test", "cluster": {
                "server": format!("https://127.0.0.1:{port}"),
                "certificate-authority": "certs/apiserver.crt",
            }}],
            "users": [user("admin", &admin), user("guest", &guest)],
            "contexts": [context("admin"), context("guest")],
            "current-context": "admin",
        });
        let sandbox = Sandbox::new(&[
            ("tokens.csv", &tokens),
            ("kubeconfig", &kubeconfig.to_string()),
        ]);
        let key = ["genrsa", "-out", "sa.key", "2048"];
        sandbox.host("openssl", &key).ok();
        let [client, peer] = [client, peer].map(|port| format!("http://127.0.0.1:{port}"));
        let etcd = start(
            &sandbox,
            "etcd",
            &format!(
                "--name t --data-dir etcd --listen-client-urls {client} \
                 --advertise-client-urls {client} --listen-peer-urls {peer} \
                 --initial-advertise-peer-urls {peer} --initial-cluster t={peer}"
            ),
        );
        let api_server = start(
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
        let server = Self {
            _processes: [api_server, etcd],
            sandbox,
        };
        let deadline = Instant::now() + Duration::from_secs(120);
        while server.kubectl(&["get", "--raw", "/readyz"], "").stdout != "ok" {
            assert!(Instant::now() < deadline, "the API server did not start");
            std::thread::sleep(Duration::from_millis(250));
        }
        server
    }

    /// A program that can reach this server and no other.
    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.program(program, arguments);
        command.env("KUBECONFIG", self.sandbox.path("kubeconfig"));
        command
    }

    pub fn kubectl(&self, arguments: &[&str], input: &str) -> Output {
        run(&mut self.program("kubectl", arguments), input)
    }
}
