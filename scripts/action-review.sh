#!/usr/bin/env bash
# The second step of action.yml: annotates what `check` finds, and writes the plan to the job's
# summary. Exits with 1 if the check fails or the plan has what `fail-on` names, and with 2 if a whole
# plan cannot be made.
# macOS has Bash 3.2, in which `set -u` refuses an empty array, so no array is expanded while empty.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 2
}

no_plan() {
  echo "There is no plan of the policies, because $1." >> "$GITHUB_STEP_SUMMARY"
}

# Prints the innermost repository on the way from the workspace to a path, if there is one.
repository_of() {
  local directory=$workspace rest=${1#"$workspace"/}/ found=
  # A pull request could make a link to another checkout.
  while [ ! -L "$directory" ]; do
    [ ! -e "$directory/.git" ] || found=$directory
    [ -n "$rest" ] || break
    directory+=/${rest%%/*}
    rest=${rest#*/}
  done
  [ -z "$found" ] || (cd "$found" && pwd -P)
}

# Prints the outermost repositories below the workspace, one on each line.
repositories_below() {
  find "$workspace" -maxdepth 4 -type d -exec test -e '{}/.git' ';' -print -prune
}

# Prints an input as a path that holds in any directory. `$2` is where it starts.
absolute() {
  case $1 in
    /*) echo "$1" ;;
    *) echo "$2/$1" ;;
  esac
}

# The program reads whatever its command line names, but a pull request can make a link of that.
refuse_link_out() {
  [[ $1 != /* && $1 != *..* && -e $2/$1 ]] || return 0
  local holder
  holder=$(repository_of "$2/$1")
  [[ $(realpath -- "$2/$1")/ == "${holder:-$workspace}"/* ]] ||
    fail "an input is a link that leads out of the repository"
}

# A shallow clone hides parents from all but `cat-file`.
parent() {
  git cat-file commit HEAD | awk -v n="$1" '!NF { body = 1 } !body && $1 == "parent" && ++seen == n { print $2 }'
}

# Whether the checkout is a pull request, merged into its base.
is_merge() {
  [[ $GITHUB_REF == refs/pull/*/merge && $checked_out == "$GITHUB_SHA" ]] ||
    [[ -n $PULL_REQUEST_HEAD && $(parent 2) == "$PULL_REQUEST_HEAD" ]]
}

is_shallow() {
  [ "$(git rev-parse --is-shallow-repository)" = true ]
}

fetch() {
  git fetch --quiet --no-tags --no-recurse-submodules "$@"
}

# Prints the commit that a revision names, and fetches it if the clone lacks it.
find_commit() {
  git rev-parse --quiet --verify --end-of-options "$1^{commit}" && return
  local options=(--end-of-options)
  # A depth would cut the history of a full clone, which later steps may need.
  if is_shallow; then
    options=(--depth=1 --end-of-options)
  fi
  fetch "${options[@]}" origin "${1#origin/}" && git rev-parse 'FETCH_HEAD^{commit}'
}

# Fetches history until the merge base of HEAD and a commit is certain. To find some common ancestor
# is not enough, as a newer one may lie behind a place where the history is cut off.
fetch_merge_base() {
  local more bases cuts
  for more in --deepen=32 --deepen=512 --unshallow; do
    is_shallow || return 0
    bases=$(git merge-base --all HEAD "$1") || true
    # shellcheck disable=SC2086 # These are lists of hashes.
    {
      cuts=$(git rev-list --max-parents=0 HEAD "$1" --not $bases) || return
      [ -n "$cuts" ] || return 0
      fetch "$more" origin $cuts || return
    }
  done
}

# Whether the checkout has the changes of the event's pull request.
has_pull_request() {
  if is_merge || [[ $checked_out == "$PULL_REQUEST_HEAD" || $checked_out == "$PULL_REQUEST_MERGE" ]]; then
    return 0
  fi
  [ "$checked_out" != "$PULL_REQUEST_BASE" ] || return 1
  if find_commit "$PULL_REQUEST_HEAD" > /dev/null; then
    # The branch may have moved on, or the job may have committed to it.
    fetch_merge_base "$PULL_REQUEST_HEAD" && git merge-base --is-ancestor "$PULL_REQUEST_HEAD" HEAD
  else
    # The job may review another repository than the event's, against a base that it names.
    [[ -n $INPUT_BASE && $checked_out != "$GITHUB_SHA" ]]
  fi
}

check=(policy-generator check --format github)
case $INPUT_STRICT in
  true) check+=(--strict) ;;
  false) ;;
  *) fail "'strict' must be true or false" ;;
esac

fail_on=${INPUT_FAIL_ON//[[:space:]]/}
[[ ,$fail_on =~ ^(,(deletions|breaks|undetermined))+$ || -z $fail_on ]] ||
  fail "'fail-on' takes deletions, breaks and undetermined, with commas between"

paths=()
while read -r path; do
  [ -z "$path" ] || paths+=("$path")
done <<< "$INPUT_PATHS"
[ -n "${paths[0]-}" ] || paths=(.)

# With `path`, actions/checkout puts the repository below the workspace.
workspace=$(pwd -P)
start=$workspace
repository=$(repository_of "${paths[0]}")
if [ -z "$repository" ]; then
  repository=$(repositories_below)
  [[ $repository != *$'\n'* ]] ||
    fail "the workspace holds several repositories; name the directory of one in 'paths'"
  start=${repository:-$workspace}
fi

sources=(--)
if [ -n "$INPUT_INVENTORY" ]; then
  # An earlier step may have put the export beside the repository.
  inventory_start=$start
  [ ! -e "$INPUT_INVENTORY" ] || inventory_start=$workspace
  refuse_link_out "$INPUT_INVENTORY" "$inventory_start"
  sources=("--inventory=$(absolute "$INPUT_INVENTORY" "$inventory_start")" --)
fi
for path in "${paths[@]}"; do
  refuse_link_out "$path" "$start"
  sources+=("$(absolute "$path" "$start")")
done

if [ -n "$repository" ]; then
  # A generator's paths may start at the working directory.
  cd "$repository"
  checked_out=$(git rev-parse HEAD)
  # This comes before `check`, since a base that passes would be mistaken for the pull request.
  if [ -n "$PULL_REQUEST_HEAD" ] && ! has_pull_request; then
    no_plan "the pull request is not checked out"
    fail "the checkout lacks the pull request's changes, so nothing was checked;\
 give actions/checkout 'ref: \${{ github.event.pull_request.head.sha }}'"
  fi
fi

status=0
run_check() {
  "${check[@]}" "$@" "${sources[@]}" || status=$?
}

# Without a base, every finding counts.
no_base() {
  run_check
  no_plan "$1"
}

base=${INPUT_BASE:-${PULL_REQUEST_BASE:-${MERGE_GROUP_BASE:-$BEFORE_PUSH}}}
# The first push of a branch has only zeros here.
if [[ -z $INPUT_BASE && $base =~ ^0*$ ]]; then
  no_base "this event has nothing to compare with"
  [ -z "$fail_on" ] || echo "::warning::there is no plan, so 'fail-on' was not applied"
  exit "$status"
fi
if [ -z "$repository" ]; then
  no_base "no git repository is checked out"
  fail "found no git repository; run actions/checkout first, and name its 'path' in 'paths'"
fi

may_have_diverged=${INPUT_BASE:-$PULL_REQUEST_BASE}
if [ -z "$INPUT_BASE" ] && is_merge; then
  # The event's base can be older than the commit that GitHub merged into, and the plan would then
  # show other people's changes.
  base=$(parent 1)
  may_have_diverged=
fi
if ! commit=$(find_commit "$base"); then
  no_base "the base could not be fetched"
  fail "cannot fetch the base; check 'base', or check out with 'fetch-depth: 0'"
fi
# Without the merge base, what the base has gained since would seem to be removed.
if [ -n "$may_have_diverged" ] && ! fetch_merge_base "$commit"; then
  no_base "the history could not be fetched"
  fail "cannot fetch the history back to the merge base; check out with 'fetch-depth: 0'"
fi

against=(--base "$commit")
# A forced push may take commits back, and the merge base would hide what they had brought.
[ -n "$may_have_diverged" ] || against+=(--exact)
if [ -n "$INPUT_BASE$PULL_REQUEST_BASE$MERGE_GROUP_BASE" ]; then
  run_check "${against[@]}"
else
  # An earlier push may have failed with the same findings.
  run_check
fi

plan=$(mktemp -d "$RUNNER_TEMP/policy-generator.XXXXXX")/plan.md
compare=(policy-generator diff "${against[@]}" --format markdown)
diff_status=0
"${compare[@]}" "${sources[@]}" > "$plan" || diff_status=$?
changed=true
if [ "$diff_status" = 0 ]; then
  changed=false
elif [[ $diff_status == 2 && -s $plan && $(head -n 1 "$plan") != "<!-- policy-generator: no answer -->" ]]; then
  # The warning goes into the file, since a later step may post that by itself.
  warning="**This plan is incomplete.** Some builds could not be compared with $commit; the job's log has the errors."
  sound_builds=$(cat "$plan")
  printf '%s\n\n%s\n' "$warning" "$sound_builds" > "$plan"
elif [ "$diff_status" != 1 ]; then
  no_plan "they could not be compared with $commit; the job's log has the errors"
  fail "cannot compare the policies with $commit"
fi
cat "$plan" >> "$GITHUB_STEP_SUMMARY"
printf 'changed=%s\nplan=%s\n' "$changed" "$plan" >> "$GITHUB_OUTPUT"
[ "$diff_status" != 2 ] || fail "cannot compare all of the policies with $commit"
# One exit status cannot say both whether anything differs and whether that does harm.
if [[ $diff_status == 1 && -n $fail_on ]]; then
  if ! notes=$("${compare[@]}" --fail-on "$fail_on" "${sources[@]}" 2>&1 > /dev/null); then
    echo "::error::${notes##*$'\n'}; the job's summary has the plan"
    status=1
  fi
fi
exit "$status"
