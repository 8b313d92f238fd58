name: policy-generator
description: Checks Open Cluster Management policies, and writes the plan to the job's summary.

inputs:
  paths:
    description: >-
      The files or directories to check and compare, one on each line. They start at the workspace,
      or at its only repository if the first of them lies in none.
    default: .
  base:
    description: >-
      The commit, branch or tag to compare with. The default is what a pull request is merged into,
      or the commit before a push.
    default: ""
  inventory:
    description: An export of the hub, with which the plan says what changes on each cluster.
    default: ""
  strict:
    description: Whether warnings fail the job too, `true` or `false`.
    default: "false"
  fail-on:
    description: >-
      What in the plan fails the job: `deletions`, `breaks` or `undetermined`, or several with commas
      between. By default nothing does.
    default: ""
  install:
    description: Whether to install the program, `true`, or to use the one on PATH, `false`.
    default: "true"

outputs:
  changed:
    description: >-
      Whether the generated objects differ from the base's. True if the plan is incomplete, and
      empty if there is no plan.
    value: ${{ steps.review.outputs.changed }}
  plan:
    description: The path of the plan, as Markdown. Empty if there is no plan.
    value: ${{ steps.review.outputs.plan }}

# Values reach the scripts through `env` only, where no shell reads them as code.
runs:
  using: composite
  steps:
    - name: Install policy-generator
      shell: bash
      env:
        INPUT_INSTALL: ${{ inputs.install }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/scripts/action-install.sh"'
    - name: Check, and write the plan
      id: review
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_INVENTORY: ${{ inputs.inventory }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        PULL_REQUEST_MERGE: ${{ github.event.pull_request.merge_commit_sha }}
        MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE_PUSH: ${{ github.event.before }}
      run: '"$GITHUB_ACTION_PATH/scripts/action-review.sh"'
