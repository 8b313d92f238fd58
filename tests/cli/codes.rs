//! `testdata/diagnostics` has a case for each code: some files, a command and all that it says.
//!
//! A line `-- PATH --` starts a file, and `$ policy-generator` the command. Every case also has
//! `cm.yaml` and `fleet.yaml`, and a kustomization for `gen.yaml` unless it brings one.

use std::fs;
use std::path::PathBuf;

use policy_generator::diagnostic::Code;

use crate::support::*;

const PROMPT: &str = "$ policy-generator ";

pub struct Case {
    pub path: PathBuf,
    pub sandbox: Sandbox,
    /// The text of the case, up to the end of its command.
    input: String,
    command: String,
}

impl Case {
    pub fn of(code: Code) -> Self {
        let path = repository(&format!("testdata/diagnostics/{}.txt", code.name()));
        let text = fs::read_to_string(&path).expect("each code has a case");
        let (files, rest) = text.split_once(PROMPT).expect("a case has a command");
        let command = rest.lines().next().unwrap().to_string();
        let fleet = fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
        let sandbox = Sandbox::new(&[("cm.yaml", CONFIG_MAP), ("fleet.yaml", &fleet)]);
        if files.contains("-- gen.yaml --") {
            sandbox.write("kustomization.yaml", "generators: [gen.yaml]\n");
        }
        for file in format!("\n{files}").trim_end().split("\n-- ").skip(1) {
            let (name, content) = file.split_once(" --\n").unwrap();
            sandbox.write(name, format!("{content}\n"));
        }
        let input = format!("{files}{PROMPT}{command}\n");
        Self {
            path,
            sandbox,
            input,
            command,
        }
    }

    /// `preview` gives the codes of its findings only in JSON.
    fn has_finding(&self, code: Code) -> bool {
        let command = format!("{} --format json", self.command);
        let output = self.sandbox.run(&Vec::from_iter(command.split(' ')));
        output.stdout.contains(&format!("\"{}\"", code.name()))
    }

    fn run(&self) -> Output {
        match self.command.strip_prefix("< ") {
            Some(file) => self.sandbox.pipe(&[], &self.sandbox.read(file)),
            None => self.sandbox.run(&Vec::from_iter(self.command.split(' '))),
        }
    }
}

#[test]
fn every_code_has_a_case_that_gives_it() {
    let mut lacking = Vec::new();
    for &code in Code::ALL {
        let case = Case::of(code);
        let output = case.run();
        let mut said = output.stderr;
        // A function answers with its input, and then its results.
        said += match output.stdout.split_once("\nresults:") {
            Some((_, results)) => results.trim_start_matches([' ', '[', ']', '\n']),
            None => &output.stdout,
        };
        if !said.contains(&format!("[{}]", code.name())) && !case.has_finding(code) {
            lacking.push(code.name());
        }
        let status = output.code.unwrap();
        assert_golden(
            &case.path,
            &format!("{}{said}[exit {status}]\n", case.input),
        );
    }
    assert!(
        lacking.is_empty(),
        "these cases lack their code: {lacking:?}"
    );
    let cases = fs::read_dir(repository("testdata/diagnostics")).unwrap();
    assert_eq!(cases.count(), Code::ALL.len());
}
