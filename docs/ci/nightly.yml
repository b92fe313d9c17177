# GitHub Actions: every case on 8 cards each night, gated on the timings of a baseline.
# It needs a self-hosted runner with the label `ascend`, CANN, SHMEM and Python 3.11 or later, and the
# repository variable DEVVAL_SOURCE as in pull-request.yml.
name: kernels on cards
on:
  schedule:
    - cron: "0 18 * * *"
  workflow_dispatch:
    inputs:
      new_baseline:
        description: Make this run's timings the baseline
        type: boolean
permissions:
  contents: read
concurrency: ascend-cards

jobs:
  cards:
    runs-on: [self-hosted, ascend]
    timeout-minutes: 120
    env:
      DEVVAL_SOURCE: ${{ vars.DEVVAL_SOURCE }}
      NEW_BASELINE: ${{ inputs.new_baseline }}
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: |
          python3 -m venv .venv
          .venv/bin/pip install "$DEVVAL_SOURCE"
          # Adapt these two paths to the runner. Later steps get their settings through BASH_ENV.
          cat > "$RUNNER_TEMP/environment.sh" <<END
          source /usr/local/Ascend/ascend-toolkit/set_env.sh
          source /usr/local/Ascend/shmem/latest/set_env.sh
          source "$PWD/.venv/bin/activate"
          END
          echo "BASH_ENV=$RUNNER_TEMP/environment.sh" >> "$GITHUB_ENV"
      - name: Check the machine
        run: devval doctor
      - name: Soak
        run: >
          devval run cases --backend ascend --pes 8 --loops 1000 --skew 2 --back-to-back
          --output-dir out/soak --junit out/junit.xml
      - name: Time
        run: >
          devval run cases --backend ascend --pes 8 --mode performance --warmup 20 --repeat 200
          --output-dir out/timing
      # The baseline moves only when asked to, so that small slowdowns cannot add up unseen.
      - name: Gate
        run: |
          baseline="$HOME/devval-baseline.json"
          if [ "$NEW_BASELINE" = true ] || [ ! -e "$baseline" ]; then
            cp out/timing/report.json "$baseline"
          else
            devval compare "$baseline" out/timing --threshold 5
          fi
      - name: Write the pages
        if: always()
        run: for folder in out/*/; do devval report "$folder"; done
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: devval-report
          path: out
