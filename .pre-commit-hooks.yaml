# A build can read a file of any type, so the hooks filter none; `check` passes over the files that
# no build uses.
- id: policy-generator-check
  name: policy-generator check
  description: Checks the builds that use the changed files. Compiles the program on first use.
  language: rust
  # pre-commit never names a file that is gone, so a change that deletes or renames one has the
  # whole repository checked. The change is in the index, or in the range of `--from-ref` or a push.
  entry: &entry >-
    sh -c 'keeps_files() { git diff --quiet --no-renames --diff-filter=D "$1" --; };
    range=${PRE_COMMIT_FROM_REF:+$PRE_COMMIT_FROM_REF...$PRE_COMMIT_TO_REF};
    keeps_files --cached && { [ -z "$range" ] || keeps_files "$range"; } || set -- "$@" .;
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
