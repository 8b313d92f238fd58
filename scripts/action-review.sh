#!/usr/bin/env bash
# The second step of action.yml: annotates what `check` finds, and writes the plan to the job's
# summary. Exits with 1 if the check fails, and with 2 if a plan cannot be made.
# macOS has Bash 3.2, in which `set -u` refuses an empty array, so each array starts with an item.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 2
}

# Prints the revision to compare with, or nothing if the event has none.
base_revision() {
  if [ -n "$INPUT_BASE" ]; then
    echo "$INPUT_BASE"
  elif [[ $GITHUB_REF == refs/pull/*/merge && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
    # The event's base can be older than the commit that GitHub merged into, and the plan would
    # then show other people's changes. A shallow clone hides parents from all but `cat-file`.
    git cat-file commit HEAD | awk '$1 == "parent" && !seen++ { print $2 }'
  else
    local base=${PULL_REQUEST_BASE:-${MERGE_GROUP_BASE:-$BEFORE_PUSH}}
    # The first push of a branch has only zeros here.
    [[ $base =~ ^0*$ ]] || echo "$base"
  fi
}

# Prints the commit that a revision names, and fetches it if the clone lacks it.
find_commit() {
  git rev-parse --quiet --verify --end-of-options "$1^{commit}" && return
  local fetch=(git fetch --quiet --no-tags --no-recurse-submodules)
  # A depth would cut the history of a full clone, which later steps may need.
  if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
    fetch+=(--depth=1)
  fi
  "${fetch[@]}" --end-of-options origin "${1#origin/}" && git rev-parse 'FETCH_HEAD^{commit}'
}

no_plan() {
  echo "There is no plan of the policies, because $1." >> "$GITHUB_STEP_SUMMARY"
}

check=(policy-generator check --format github)
case $INPUT_STRICT in
  true) check+=(--strict) ;;
  false) ;;
  *) fail "'strict' must be true or false" ;;
esac

# The program reads whatever its command line names, but a pull request can make a link of that.
refuse_link_out() {
  [[ $1 != /* && $1 != *..* && -e $1 ]] || return 0
  [[ $(realpath -- "$1")/ == "$(pwd -P)"/* ]] || fail "an input is a link that leads out of the workspace"
}

sources=(--)
if [ -n "$INPUT_INVENTORY" ]; then
  refuse_link_out "$INPUT_INVENTORY"
  sources=("--inventory=$INPUT_INVENTORY" --)
fi
while read -r path; do
  refuse_link_out "$path"
  [ -z "$path" ] || sources+=("$path")
done <<< "$INPUT_PATHS"

check_status=0
"${check[@]}" "${sources[@]}" || check_status=$?

base=$(base_revision)
if [ -z "$base" ]; then
  no_plan "this event has nothing to compare with"
  exit "$check_status"
fi
if ! commit=$(find_commit "$base"); then
  no_plan "the base could not be fetched"
  fail "cannot fetch the base; check 'base', or check out with 'fetch-depth: 0'"
fi

plan=$(mktemp -d "$RUNNER_TEMP/policy-generator.XXXXXX")/plan.md
diff_status=0
policy-generator diff --base "$commit" --format markdown "${sources[@]}" > "$plan" || diff_status=$?
case $diff_status in
  0) changed=false ;;
  1) changed=true ;;
  *)
    no_plan "they could not be compared with $commit; the job's log has the errors"
    fail "cannot compare the policies with $commit"
    ;;
esac
cat "$plan" >> "$GITHUB_STEP_SUMMARY"
printf 'changed=%s\nplan=%s\n' "$changed" "$plan" >> "$GITHUB_OUTPUT"
exit "$check_status"
