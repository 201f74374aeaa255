#!/bin/sh
# From an empty folder to a power model for every clock: docs/sweep.md explains each step.
# As it stands it uses a simulated board and the built-in loads, and needs no root.
set -eu

sensor=${SENSOR:-sim:tx2}
clocks=${CLOCKS:-gpu=all}
counters=${COUNTERS:-task-clock,context-switches,page-faults}
duration=${DURATION:-3s}

# 1. Every workload, and idle, at every clock, with the fan at full speed to hold the temperature.
joulekit sweep --sensor "$sensor" --clock "$clocks" --fan 100% \
    -L load mul,mem,sin,square --idle "$duration" --counters "$counters" \
    --progress-file dvfs.jsonl --resume --table training.csv --idle-table idle.csv \
    -- joulekit stress '{load}' --threads 1 --duration "$duration"

# 2. The model is tested on a workload that it was not trained on.
printf 'train,test\nidle,sin\nmul,\nmem,\nsquare,\n' >split.csv

# 3. One set of coefficients for each clock, with the best counters.
joulekit model fit training.csv --split split.csv --counts per-second --max-counters 1 \
    --kind per-frequency -o per-frequency.json

# 4. One set for all clocks, scaled by voltage and frequency. On a real board, try also the paper's
#    own form, with static power from the idle runs: --kind unified --idle idle.csv
joulekit model fit training.csv --split split.csv --counts per-second --max-counters 1 \
    --kind physical -o physical.json
