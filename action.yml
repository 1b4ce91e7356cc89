name: traitvec
description: Flag edits to an agent's files that move a behavioural trait, or verify that vectors regenerate.

inputs:
  base:
    description: The revision to compare with, and to read configuration, vectors and approvals from.
    default: ${{ github.event.pull_request.base.ref && format('refs/remotes/origin/{0}', github.event.pull_request.base.ref) || github.event.merge_group.base_sha || github.event.before }}
  paths:
    description: Check only these files and folders, one a line.
    default: ""
  warn-only:
    description: If true, report what would fail as warnings, and pass.
    default: "false"
  verify:
    description: Instead of checking edits, retrain the vectors of these dataset folders, one a line.
    default: ""

runs:
  using: composite
  steps:
    # hashFiles and setup-go's cache see only the workspace, and the action's source is outside it.
    - name: Identify the source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "key=traitvec-program-$RUNNER_OS-$RUNNER_ARCH-${digest%% *}" >>"$GITHUB_OUTPUT"

    - name: Restore the program
      id: program
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/traitvec/bin
        key: ${{ steps.source.outputs.key }}

    - name: Install Go
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build the program
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: CGO_ENABLED=0 GOWORK=off go build -C "$GITHUB_ACTION_PATH" -trimpath -o "$RUNNER_TEMP/traitvec/bin/" ./cmd/traitvec

    - name: Save the program
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/traitvec/bin
        key: ${{ steps.source.outputs.key }}

    # These two keys are prefixes, which find the newest entry.
    - name: Restore the models
      id: models
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/traitvec/models
        key: traitvec-models-${{ github.job }}-
        restore-keys: traitvec-models-${{ github.job }}-

    - name: Restore the embeddings
      id: embeddings
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/traitvec/embeddings
        key: traitvec-embeddings-${{ github.job }}-
        restore-keys: traitvec-embeddings-${{ github.job }}-

    - name: Check the edits
      if: inputs.verify == ''
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        PATHS: ${{ inputs.paths }}
        WARN_ONLY: ${{ inputs.warn-only }}
        PULL: ${{ github.event.pull_request.number }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        QUEUE_REF: ${{ github.event.merge_group.head_ref }}
        GH_TOKEN: ${{ github.token }}
        TRAITVEC: ${{ runner.temp }}/traitvec/bin/traitvec
        HF_HUB_CACHE: ${{ runner.temp }}/traitvec/models
        TRAITVEC_CACHE: ${{ runner.temp }}/traitvec/embeddings
      run: bash "$GITHUB_ACTION_PATH/scripts/action-check.sh"

    - name: Verify the vectors
      if: inputs.verify != ''
      shell: bash
      env:
        DATASETS: ${{ inputs.verify }}
        HF_HUB_CACHE: ${{ runner.temp }}/traitvec/models
        TRAITVEC_CACHE: ${{ runner.temp }}/traitvec/embeddings
      run: grep . <<<"$DATASETS" | xargs -d '\n' -n 1 "$RUNNER_TEMP/traitvec/bin/traitvec" verify --

    # An entry cannot be changed, so it is named after its files, and saved only when they differ.
    - name: Identify the caches
      id: keys
      if: ${{ !cancelled() }}
      shell: bash
      run: |
        for cache in models embeddings; do
          mkdir -p "$RUNNER_TEMP/traitvec/$cache"
          cd "$RUNNER_TEMP/traitvec/$cache"
          files=$(find . -type f -size +0 -printf '%p %s\n' | sort)
          if [ -n "$files" ]; then
            echo "$cache=traitvec-$cache-$GITHUB_JOB-$(sha256sum <<<"$files" | cut -c -64)" >>"$GITHUB_OUTPUT"
          fi
        done

    - name: Save the models
      if: ${{ !cancelled() && steps.keys.outputs.models != steps.models.outputs.cache-matched-key }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/traitvec/models
        key: ${{ steps.keys.outputs.models }}

    - name: Save the embeddings
      if: ${{ !cancelled() && steps.keys.outputs.embeddings != steps.embeddings.outputs.cache-matched-key }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/traitvec/embeddings
        key: ${{ steps.keys.outputs.embeddings }}
