#!/usr/bin/env bash
# Runs the installed serialcheck with the Action's inputs: annotations, then SARIF, then the job summary.
set -euo pipefail

serialcheck=$RUNNER_TEMP/serialcheck/bin/serialcheck
# Mermaid refuses a longer text.
max_diagram_bytes=50000

case ${INPUT_SUMMARY:=true} in
  true | false) ;;
  *)
    echo "::error title=serialcheck::the input summary must be true or false"
    exit 2
    ;;
esac

# With `=` and `--`, a value that starts with a dash is still a value.
scope=()
[[ -z ${INPUT_SELECT:-} ]] || scope+=("--select=$INPUT_SELECT")
[[ -z ${INPUT_CONFIG:-} ]] || scope+=("--config=$INPUT_CONFIG")
scope+=(--)
while read -r path; do
  [[ -z $path ]] || scope+=("$path")
done < <(tr -d '\r' <<<"${INPUT_PATHS:-}")

gate=(--format=github)
[[ -z ${INPUT_FAIL_ON:-} ]] || gate+=("--fail-on=$INPUT_FAIL_ON")
[[ -z ${INPUT_SINCE:-} ]] || gate+=("--since=$INPUT_SINCE")
status=0
"$serialcheck" "${gate[@]}" "${scope[@]}" || status=$?

# Without --since: code scanning takes a finding that is left out for one that was fixed.
if [[ -n ${INPUT_SARIF_FILE:-} ]]; then
  "$serialcheck" --format=sarif --fail-on=never "--output=$INPUT_SARIF_FILE" "${scope[@]}" >/dev/null || status=$?
fi

summary() {
  local diagram
  # An incomplete check has been reported above, and still has a diagram.
  diagram=$("$serialcheck" --list-stores --format=mermaid "${scope[@]}" 2>/dev/null) || true
  printf '## serialcheck\n\n'
  if [[ -z $diagram ]]; then
    echo "The stores could not be listed. The log says why."
  elif ((${#diagram} > max_diagram_bytes)); then
    echo "There are too many stores for one diagram. Run \`serialcheck --list-stores\` to see them."
  else
    printf '%s\n' '```mermaid' "$diagram" '```'
  fi
}
[[ $INPUT_SUMMARY == false ]] || summary >>"$GITHUB_STEP_SUMMARY"

echo "exit-status=$status" >>"$GITHUB_OUTPUT"
exit "$status"
