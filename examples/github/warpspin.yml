# Copy this to .github/workflows/, and set the three values under `env`. docs/install.md explains it.
name: warpspin
on: pull_request

env:
  KERNEL: ring.cu
  NVCC_FLAGS: -arch=sm_90a
  LAUNCH: --arg 2=8

permissions:
  actions: read
  contents: read
  pull-requests: write
  security-events: write

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      # The pull request, merged into its base. The merge's first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2

      # Set the repository variable WARPSPIN_REPOSITORY to the OWNER/NAME of your copy of warpspin.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.WARPSPIN_REPOSITORY }}
          path: .warpspin

      - name: Install warpspin and nvcc
        run: |
          make -C .warpspin setup
          make -C .warpspin -j"$(nproc)" install PREFIX="$RUNNER_TEMP/warpspin"
          echo "$RUNNER_TEMP/warpspin/bin" >>"$GITHUB_PATH"
          dirname "$(.warpspin/scripts/with-nvcc which nvcc)" >>"$GITHUB_PATH"

      - name: Compile the base and the change
        id: compile
        run: |
          read -ra flags <<<"$NVCC_FLAGS"
          nvcc -ptx -lineinfo "${flags[@]}" "$KERNEL" -o "$RUNNER_TEMP/new.ptx"
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          cd "$RUNNER_TEMP/base"
          nvcc -ptx -lineinfo "${flags[@]}" "$KERNEL" -o "$RUNNER_TEMP/old.ptx"

      # Status 2 means that nothing was checked. The other verdicts wait until the reports are out.
      - name: Compare them
        id: compare
        run: |
          read -ra launch <<<"$LAUNCH"
          status=0
          warpspin diff "$RUNNER_TEMP/old.ptx" "$RUNNER_TEMP/new.ptx" "${launch[@]}" \
            --format markdown -o warpspin.md || status=$?
          [ "$status" != 2 ]
          echo "status=$status" >>"$GITHUB_OUTPUT"
          cat warpspin.md >>"$GITHUB_STEP_SUMMARY"
          # What the base has too is accepted, and so becomes no alert.
          warpspin check "$RUNNER_TEMP/old.ptx" "${launch[@]}" --write-baseline "$RUNNER_TEMP/base.json" \
            >/dev/null || [ $? != 2 ]
          warpspin check "$RUNNER_TEMP/new.ptx" "${launch[@]}" --baseline "$RUNNER_TEMP/base.json" \
            --format sarif -o warpspin.sarif || [ $? != 2 ]

      # The token of a fork's pull request cannot write comments; the job's summary has the same text.
      - name: Post the comparison
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file warpspin.md --edit-last --create-if-none

      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: warpspin.sarif
          category: warpspin

      - name: Fail on a new error, or on an inconclusive check
        id: verdict
        env:
          STATUS: ${{ steps.compare.outputs.status }}
        run: exit "$STATUS"
