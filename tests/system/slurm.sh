#!/usr/bin/env bash
# `make test-slurm`: one study run locally, through the SLURM executor, and in one allocation.
# The cluster is a real SLURM of one node, in a network namespace that has only loopback.
source "$(dirname "$0")/common.sh"
export PATH=$checkout/.venv-slurm/bin:$PATH:/usr/sbin:/sbin
cluster=$scratch/cluster
namespace=ensprune-$$
# The executor drops SLURM_CONF from its jobs, so only the default place will do.
settings=/etc/slurm/slurm.conf

fail() { echo "$1" >&2; exit 1; }
on_cluster() { nsenter --net="/run/netns/$namespace" "$@"; }

stop_cluster() {
    for daemon in slurmd slurmctld munged; do
        if [ -s "$cluster/$daemon.pid" ]; then
            [ $daemon != slurmd ] || on_cluster scancel --me || true
            pid=$(cat "$cluster/$daemon.pid")
            kill "$pid" && timeout 10 tail --pid="$pid" -f /dev/null || true
        fi
    done
    ip netns delete "$namespace" || true
    rm -f "$settings"
    remove_scratch
}

start_cluster() {
    local host
    host=$(hostname -s)
    mkdir -p "$cluster/state" "$cluster/spool"
    chmod 755 "$scratch"  # munge wants its socket within everyone's reach.
    trap stop_cluster EXIT
    cat > "$settings" <<SETTINGS
ClusterName=ensprune
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=test Nodes=$host Default=YES State=UP
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$cluster/munged.socket
SlurmUser=root
# No control groups, and no check of the hardware: this also runs in a container.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=1,batch_sched_delay=0
# Without an accounting database, only squeue can tell how a job ended.
MinJobAge=3600
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SETTINGS
    for daemon in Slurmctld Slurmd; do
        echo "${daemon}PidFile=$cluster/${daemon,}.pid"
        echo "${daemon}LogFile=$cluster/${daemon,}.log"
    done >> "$settings"

    ip netns add "$namespace"
    on_cluster ip link set lo up
    # SLURM resolves no name until some address other than 127.0.0.1 exists.
    on_cluster ip address add 127.0.0.2/8 dev lo
    mungekey --create --keyfile="$cluster/munged.key"
    on_cluster munged --socket="$cluster/munged.socket" --key-file="$cluster/munged.key" \
        --seed-file="$cluster/munged.seed" --pid-file="$cluster/munged.pid" \
        --log-file="$cluster/munged.log"
    on_cluster slurmctld
    on_cluster slurmd
    SECONDS=0
    until [ "$(on_cluster sinfo --noheader --format=%T)" = idle ]; do
        [ $SECONDS -lt 60 ] || fail "SLURM did not start: $(tail "$cluster"/*.log)"
        sleep 1
    done
}

through_executor() {
    on_cluster timeout --kill-after=30 900 ensprune run --profile slurm --resources slots=1 \
        --slurm-no-account --slurm-status-command squeue --latency-wait 5 \
        --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 "$@"
}

jobs_in_state() { on_cluster squeue --noheader --states="$1" --format=%i | wc -l; }

[ "$(id -u)" = 0 ] || fail "This test needs root."
[ ! -e "$settings" ] || fail "$settings exists: this machine has a SLURM of its own."
for program in slurmctld munged ip; do
    command -v $program > /dev/null || fail "Install slurm-wlm, munge and iproute2."
done
start_cluster

study local on_cluster ensprune run

study executor through_executor
same_scores local executor
[ "$(jobs_in_state COMPLETED)" = 4 ] || fail "Two blocks of two data sets should be four jobs."

study allocation on_cluster timeout --kill-after=30 900 sbatch --wait --cpus-per-task="$(nproc)" \
    --mem-per-cpu=100M "$checkout/profiles/slurm/one-allocation.sh"
same_scores local allocation

# A failing method is retried with more memory, is named, and costs the others nothing.
mkdir "$scratch/failing"
cd "$scratch/failing"
cat > failing.py <<'METHOD'
from workflow_lib import Pruner

class Failing(Pruner):
    def select(self, problem, rng):
        raise RuntimeError("as planned")
METHOD
if through_executor --retries 1 --config splits=1 'datasets=[iris]' 'pool={size: 5}' \
    'methods={all: {}, failing: {use: "failing.py:Failing"}, kappa: {}}' 2>&1 | tee said; then
    fail "A run with a failing method should fail."
fi
grep -q "method 'failing' failed on data set 'iris', split 0" said
grep -q '^iris,0,all,' reports/default/scores.csv
memory=$(on_cluster squeue --noheader --states=FAILED --sort=i --format=%m | tr -d M | xargs)
read -r first second <<< "$memory"
[ "$second" = $((2 * first)) ] || fail "The retry should double the memory, but asked: $memory"
echo "The SLURM test passed."
