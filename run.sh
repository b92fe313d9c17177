#!/usr/bin/env bash
# Runs the aclgraph_allgather case from a fresh clone, setting up .venv on first use.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=${DEVVAL_VENV:-$root/.venv}
pes=2 gnpus=8 fnpu=0 fpe='' type=int tool=msprof ipport=''

usage() {
    cat <<'TEXT'
usage: ./run.sh [-pes N] [-ipport URL] [-gnpus N] [-fnpu N] [-fpe N] [-type T] [-tool msprof]

  -pes N       PEs in the job (2)
  -ipport URL  where PE 0 listens, tcp://HOST:PORT (a free port)
  -gnpus N     cards to use on this host (8, or fewer with fewer PEs)
  -fnpu N      the first of those cards (0)
  -fpe N       start only PEs N to N + gnpus - 1; the others are started elsewhere, with the same -ipport
  -type T      int, float16 or bfloat16 (int)
  -tool NAME   msprof or none (msprof, where it is installed)
TEXT
}

refuse() {
    printf 'run.sh: error: %s\n' "$1" >&2
    exit 2
}

# Usage: set_number VARIABLE LEAST VALUE
set_number() {
    [[ $3 =~ ^[0-9]{1,4}$ ]] && ((10#$3 >= $2 && 10#$3 <= 1024)) ||
        refuse "-$1 needs an integer from $2 to 1024, not '$3'"
    printf -v "$1" %d "$((10#$3))"
}

read_flags() {
    while (($#)); do
        case $1 in
            -h | -help | --help) usage && exit 0 ;;
            -pes | -gnpus | -fnpu | -fpe | -type | -tool | -ipport) ;;
            *) refuse "unknown flag '$1' (see ./run.sh -h)" ;;
        esac
        (($# > 1)) && [[ -n $2 && ! $2 =~ ^-[a-z] ]] || refuse "$1 needs a value"
        case $1 in
            -pes | -gnpus) set_number "${1#-}" 1 "$2" ;;
            -fnpu | -fpe) set_number "${1#-}" 0 "$2" ;;
            -type)
                [[ $2 =~ ^(int|(int32|float16|bfloat16)(_t)?|half|fp16|bf16)$ ]] ||
                    refuse "-type needs int, float16 or bfloat16, not '$2'"
                type=$2
                ;;
            -tool)
                [[ $2 =~ ^(msprof|none)$ ]] ||
                    refuse "-tool needs msprof or none, not '$2' (for mssanitizer, see devval exec --tool)"
                tool=$2
                ;;
            -ipport)
                [[ $2 =~ ^(tcp://[[:alnum:]._-]+|tcp6://\[[[:xdigit:]:.]+\]):([1-9][0-9]{3,4})$ ]] &&
                    ((BASH_REMATCH[2] > 1024 && BASH_REMATCH[2] < 65536)) ||
                    refuse "-ipport needs tcp://HOST:PORT with a port from 1025 to 65535, not '$2'"
                ipport=$2
                ;;
        esac
        shift 2
    done
    if [[ -n $fpe ]]; then
        ((fpe < pes)) || refuse "-fpe is $fpe, but the PEs are 0 to $((pes - 1))"
        [[ -n $ipport ]] || ((fpe == 0 && gnpus >= pes)) ||
            refuse "-fpe leaves PEs to another run.sh, so both need the same -ipport"
    fi
    if ((gnpus > pes)); then
        echo "note: -gnpus lowered from $gnpus to the number of PEs, $pes"
        gnpus=$pes
    fi
}

find_python() {
    local name
    for name in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
        "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo "$name" && return
    done
    echo "run.sh: error: devval needs Python 3.11 or later; set PYTHON to one" >&2
    return 3
}

# Installs again only when the clone has moved or its requirements have changed.
set_up() (
    wanted=$(echo "$root" | cat - "$root/pyproject.toml" "$root/constraints.txt" | cksum)
    mkdir -p "$venv"
    exec 9<"$venv"
    ! command -v flock >/dev/null || flock 9
    [[ $(cat "$venv/installed" 2>/dev/null) != "$wanted" ]] || return 0
    python=$(find_python) || return
    echo "note: setting up $venv"
    cd "$root"
    if ! { "$python" -m venv "$venv" &&
        "$venv/bin/python" -m pip install -qq --disable-pip-version-check --no-compile \
            -c constraints.txt -e '.[mpich]'; }; then
        echo "run.sh: error: could not set up $venv (on Debian, venv needs the python3-venv package)" >&2
        return 3
    fi
    # pip would compile on one processor, and leave out the editable install. Where PYTHONDONTWRITEBYTECODE is
    # set, that would never get any bytecode.
    "$venv/bin/python" -m compileall -qq -j0 "$venv/lib" src/devval/*/ || true
    echo "$wanted" >"$venv/installed"
)

# Starts this host's PEs by hand, and exits with the largest of their codes.
start_some_ranks() {
    local pe pid code worst=0 pids=()
    for ((pe = fpe; pe < fpe + gnpus && pe < pes; pe++)); do
        "$venv/bin/devval-rank" "$pes" "$pe" "$ipport" "$gnpus" "$fpe" "$fnpu" "$type" 3 --with-parent "$@" &
        pids+=($!)
    done
    trap 'kill "${pids[@]}" 2>/dev/null || true' INT TERM HUP
    for pid in "${pids[@]}"; do
        # A signal ends `wait` early, while the rank is still stopping.
        while code=0; wait "$pid" || code=$?; ((code > 128)) && kill -0 "$pid" 2>/dev/null; do :; done
        ((code < 128)) || code=4
        ((code <= worst)) || worst=$code
    done
    exit "$worst"
}

read_flags "$@"
set_up
more=()
if [[ $tool == msprof ]]; then
    if [[ -z ${ASCEND_HOME_PATH:-} ]]; then
        echo "note: no msprof without CANN (ASCEND_HOME_PATH is not set), so nothing is profiled"
    elif command -v msprof >/dev/null || [[ -x $ASCEND_HOME_PATH/tools/profiler/bin/msprof ]]; then
        more+=(--profiler)
    else
        echo "note: msprof was not found, so nothing is profiled"
    fi
fi
if [[ -n $fpe && -n $ipport ]]; then
    start_some_ranks "${more[@]}"
fi
[[ -z $ipport ]] || more+=(--ipport "$ipport")
exec "$venv/bin/devval" run aclgraph_allgather --pes "$pes" --gnpus "$gnpus" --device "$fnpu" --dtype "$type" "${more[@]}"
