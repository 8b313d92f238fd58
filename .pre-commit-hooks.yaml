# A build can read a file of any type, so the hooks filter none; `check` passes over the files that
# no build uses.
- id: policy-generator-check
  name: policy-generator check
  description: Checks the builds that use the changed files. Compiles the program on first use.
  language: rust
  # pre-commit never names a file that is gone, so a commit that deletes or renames one has the
  # whole repository checked.
  entry: &entry >-
    sh -c 'git diff --cached --quiet --no-renames --diff-filter=D || set -- "$@" .;
    exec policy-generator check "$@"' sh
  always_run: true
  # So that no file's name is read as an option. In `entry`, it would make files of a user's `args`.
  args: [--]
  require_serial: true

- id: policy-generator-check-system
  name: policy-generator check
  description: Checks the builds that use the changed files, with the policy-generator on PATH.
  language: system
  entry: *entry
  always_run: true
  args: [--]
  require_serial: true
