//! The repo server's pod as processes on loopback. Each container is a directory in which its
//! volumes are linked, and its absolute paths are moved there, so a missing mount breaks the run.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::argocd_recipe::{ARGO_CD_IMAGE, REPO_SERVER, Recipe, text};
use crate::server::Process;
use crate::support::*;

const SOCKETS: &str = "/home/argocd/cmp-server/plugins";

pub struct Pod {
    processes: Vec<Process>,
    sandbox: Sandbox,
    pub port: u16,
}

impl Pod {
    pub fn start(recipe: &Recipe) -> Self {
        let [port, metrics, redis] = [(); 3]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|socket| socket.local_addr().unwrap().port());
        let mut pod = Self {
            processes: Vec::new(),
            sandbox: Sandbox::new(&[]),
            port,
        };
        pod.create_volumes(recipe);
        for spec in items(&recipe.pod["initContainers"]) {
            // Our image holds nothing to run but its entrypoint.
            assert!(spec["command"].is_null(), "{spec}");
            let mut command = Container::create(&pod.sandbox, recipe, spec).command(BINARY);
            run(command.env("PATH", ""), "").ok();
        }

        let arguments = ["--bind", "127.0.0.1", "--port", &redis.to_string()];
        let command = pod.sandbox.program("redis-server", &arguments);
        pod.serve("redis", command, || is_listening(redis));

        for spec in items(&recipe.pod["containers"]) {
            assert_eq!(spec["image"], ARGO_CD_IMAGE);
            let container = Container::create(&pod.sandbox, recipe, spec);
            let name = text(&spec["name"]);
            if name == REPO_SERVER {
                let arguments = format!(
                    "--address 127.0.0.1 --port {port} --metrics-address 127.0.0.1 \
                     --metrics-port {metrics} --redis 127.0.0.1:{redis} --disable-tls"
                );
                let mut command = container.argo_cd("argocd");
                command.env("ARGOCD_BINARY_NAME", REPO_SERVER);
                command.args(arguments.split(' '));
                pod.serve(name, command, || is_listening(port));
            } else {
                let mut command = container.argo_cd(&container.moved(text(&spec["command"][0])));
                let config = container.moved("/home/argocd/cmp-server/config");
                command.args(["--config-dir-path", &config]);
                let sockets = container.mounted(SOCKETS);
                pod.serve(name, command, || {
                    let mut entries = fs::read_dir(&sockets).unwrap();
                    entries.any(|entry| UnixStream::connect(entry.unwrap().path()).is_ok())
                });
            }
        }
        pod
    }

    fn create_volumes(&self, recipe: &Recipe) {
        for volume in items(&recipe.pod["volumes"]) {
            let directory = format!("volumes/{}", text(&volume["name"]));
            fs::create_dir_all(self.sandbox.path(&directory)).unwrap();
        }
        // Argo CD's own init container does this.
        let argocd = which::which("argocd").expect("argocd is on PATH");
        let link = self.sandbox.path("volumes/var-files/argocd-cmp-server");
        symlink(argocd, link).unwrap();
    }

    fn serve(&mut self, name: &str, mut command: Command, is_ready: impl Fn() -> bool) {
        let log = format!("{name}.log");
        let file = File::create(self.sandbox.path(&log)).unwrap();
        let child = command
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .spawn();
        let mut process =
            Process(child.unwrap_or_else(|cause| panic!("cannot run {name}: {cause}")));
        let deadline = Instant::now() + Duration::from_secs(120);
        while !is_ready() {
            assert!(
                process.0.try_wait().unwrap().is_none() && Instant::now() < deadline,
                "{name} did not start:\n{}",
                self.sandbox.read(&log)
            );
            std::thread::sleep(Duration::from_millis(50));
        }
        self.processes.push(process);
    }
}

fn is_listening(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

struct Container<'a> {
    spec: &'a Value,
    root: PathBuf,
}

impl<'a> Container<'a> {
    fn create(sandbox: &Sandbox, recipe: &Recipe, spec: &'a Value) -> Self {
        let root = sandbox.path(text(&spec["name"]));
        let container = Self { spec, root };
        for mount in items(&spec["volumeMounts"]) {
            let mut volumes = items(&recipe.pod["volumes"]).iter();
            let volume = volumes.find(|volume| volume["name"] == mount["name"]);
            let volume = volume.unwrap_or_else(|| panic!("no volume for {mount}"));
            let directory = sandbox.path("volumes").join(text(&volume["name"]));
            if let Some(name) = volume["configMap"]["name"].as_str() {
                let data = &find(&recipe.config_maps, "ConfigMap", name)["data"];
                for (key, content) in data.as_object().unwrap() {
                    let content =
                        text(content).replace(" /", &format!(" {}", container.moved("/")));
                    fs::write(directory.join(key), content).unwrap();
                }
            }
            let link = PathBuf::from(container.moved(text(&mount["mountPath"])));
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink(directory, link).unwrap();
        }
        container
    }

    /// A word of the pod's definition, moved into the container if it is an absolute path.
    fn moved(&self, word: &str) -> String {
        if word.starts_with('/') {
            format!("{}{word}", self.root.display())
        } else {
            word.into()
        }
    }

    fn mounted(&self, path: &str) -> PathBuf {
        fs::canonicalize(self.moved(path)).unwrap_or_else(|_| panic!("{path} is not mounted"))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear();
        for argument in items(&self.spec["args"]) {
            command.arg(self.moved(text(argument)));
        }
        for variable in items(&self.spec["env"]) {
            command.env(
                text(&variable["name"]),
                self.moved(text(&variable["value"])),
            );
        }
        command
    }

    /// A program of Argo CD's image, which has git and kustomize on its PATH.
    fn argo_cd(&self, program: &str) -> Command {
        let mut command = self.command(program);
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.moved("/home/argocd"))
            .env("TMPDIR", self.mounted("/tmp"))
            .env(
                "ARGOCD_ASK_PASS_SOCK",
                self.mounted("/tmp").join("ask.sock"),
            )
            .env("ARGOCD_PLUGINSOCKFILEPATH", self.mounted(SOCKETS))
            .env("ARGOCD_GPG_ENABLED", "false");
        command
    }
}
