//! The gRPC call by which Argo CD asks its repo server for an Application's objects. curl speaks
//! HTTP/2, and the few protobuf fields are written here, which spares the tests a gRPC stack.

use serde_json::Value;

use crate::argocd_recipe::{Recipe, text};
use crate::support::*;

const LENGTH_DELIMITED: usize = 2;
/// A byte that says "not compressed", and four for the length.
const FRAME_HEADER: usize = 5;

/// The objects of the recipe's Application in a git repository, or the server's complaint.
pub fn generate_manifests(port: u16, recipe: &Recipe, git: &Sandbox) -> Result<Vec<Value>, String> {
    let request = manifest_request(recipe, &format!("file://{}", git.root().display()));
    let length = u32::try_from(request.len()).unwrap().to_be_bytes();
    let sandbox = Sandbox::new(&[("response", "")]);
    sandbox.write("request", [&[0], &length[..], &request].concat());
    let arguments = format!(
        "--silent --show-error --max-time 120 --http2-prior-knowledge \
         --header content-type:application/grpc --header te:trailers \
         --data-binary @request --output response --dump-header - \
         http://127.0.0.1:{port}/repository.RepoServerService/GenerateManifest"
    );
    let arguments = Vec::from_iter(arguments.split(' '));
    let headers = sandbox.host("curl", &arguments).ok().stdout;
    if !headers.lines().any(|line| line.trim() == "grpc-status: 0") {
        return Err(headers);
    }
    let response = std::fs::read(sandbox.path("response")).unwrap();
    Ok(manifests(&response[FRAME_HEADER..]))
}

/// A `ManifestRequest` of Argo CD's `repository.proto`.
fn manifest_request(recipe: &Recipe, url: &str) -> Vec<u8> {
    let revision = text(&recipe.source["targetRevision"]);
    let path = text(&recipe.source["path"]);
    let mut source = [field(1, url), field(2, path), field(4, revision)].concat();
    if let Some(plugin) = recipe.source["plugin"]["name"].as_str() {
        source.extend(field(11, field(1, plugin)));
    }
    let repository = field(1, url);
    let kustomize_options = field(1, &recipe.build_options);
    [
        field(1, repository),
        field(2, revision),
        field(10, source),
        field(13, kustomize_options),
    ]
    .concat()
}

/// The first field of a `ManifestResponse`, which repeats. The server writes fields in order.
fn manifests(mut response: &[u8]) -> Vec<Value> {
    let mut found = Vec::new();
    while read_varint(&mut response) == 1 << 3 | LENGTH_DELIMITED {
        let length = read_varint(&mut response);
        found.push(serde_json::from_slice(response.split_off(..length).unwrap()).unwrap());
    }
    found
}

fn field(number: usize, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    let tag = varint(number << 3 | LENGTH_DELIMITED);
    [&tag, &varint(content.len()), content].concat()
}

fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

fn read_varint(bytes: &mut &[u8]) -> usize {
    let last = bytes.iter().position(|byte| *byte < 0x80).unwrap();
    let digits = bytes.split_off(..=last).unwrap().iter().rev();
    digits.fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f))
}
