# A build can read a file of any type, so the hooks filter none; `check` passes over the files that
# no build uses. pre-commit never names a deleted file. With `always_run`, a commit that only
# deletes gives `check` no names, and so has the whole repository checked.
- id: policy-generator-check
  name: policy-generator check
  description: Checks the builds that use the changed files. Compiles the program on first use.
  language: rust
  entry: policy-generator check
  # So that no file's name is read as an option. In `entry`, it would make files of a user's `args`.
  args: [--]
  always_run: true
  require_serial: true

- id: policy-generator-check-system
  name: policy-generator check
  description: Checks the builds that use the changed files, with the policy-generator on PATH.
  language: system
  entry: policy-generator check
  args: [--]
  always_run: true
  require_serial: true
