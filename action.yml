name: serialcheck
description: Finds async Rust that is right only while one request is in flight, or only while every reply arrives.
branding:
  icon: repeat
  color: orange

inputs:
  paths:
    description: Files or folders to report on, one on each line.
    default: .
  working-directory:
    description: The folder to run in. The other inputs' paths are relative to it.
    default: .
  select:
    description: Rules, groups or sets, comma-separated. By default, the config decides.
    default: ""
  fail-on:
    description: The lowest level that fails the step, `warning`, `error` or `never`. By default, the config decides.
    default: ""
  config:
    description: A config to use in place of the one that would be found.
    default: ""
  since:
    description: Fail only on findings that this git commit does not have. The checkout must hold it.
    default: ""
  sarif-file:
    description: Also write the findings to this file as SARIF, those older than `since` included.
    default: ""
  summary:
    description: Whether to draw the stores in the job summary, `true` or `false`.
    default: "true"

outputs:
  exit-status:
    description: 0 if clean, 1 if there are findings, 2 if the check is incomplete.
    value: ${{ steps.check.outputs.exit-status }}

# Inputs reach the scripts through the environment only, so no value can become a command.
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        digest=$(bash "$GITHUB_ACTION_PATH/action/source-digest.sh")
        echo "digest=$digest" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/serialcheck/bin
        key: serialcheck-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}

    # Saved here and not after the job, where findings would prevent it.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/serialcheck/bin
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_SELECT: ${{ inputs.select }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_SUMMARY: ${{ inputs.summary }}
