#!/usr/bin/env bash
# `make test-slurm`: one study run locally, in one allocation, and through the SLURM executor, once
# with every node and once losing one. The cluster is a real SLURM, in a network namespace that has
# only loopback. Each compute node has its own daemon, host name and namespace of processes.
source "$(dirname "$0")/common.sh"
export PATH=$checkout/.venv-slurm/bin:$PATH:/usr/sbin:/sbin
cluster=$scratch/cluster
namespace=ensprune-$$
# The executor drops SLURM_CONF from its jobs, so only the default place will do.
settings=/etc/slurm/slurm.conf
nodes=(node1 node2)
declare -A node_pids

fail() { echo "$1" >&2; exit 1; }
on_cluster() { nsenter --net="/run/netns/$namespace" "$@"; }

start_node() {
    mkdir -p "$cluster/spool-$1"
    nsenter --net="/run/netns/$namespace" unshare --uts --pid --mount-proc --kill-child \
        bash -c "hostname $1; slurmd -D -N $1 & wait" &> "$cluster/$1.out" &
    node_pids[$1]=$!
}

# As in a power cut: all of the node's processes end at once, and none can say so.
lose_node() {
    kill -KILL "${node_pids[$1]}" || true
    wait "${node_pids[$1]}" 2> /dev/null || true
    unset "node_pids[$1]"
}

stop_cluster() {
    for node in "${!node_pids[@]}"; do
        lose_node "$node"
    done
    for daemon in slurmctld munged; do
        if [ -s "$cluster/$daemon.pid" ]; then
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
    mkdir -p "$cluster/state"
    chmod 755 "$scratch"  # munge wants its socket within everyone's reach.
    trap stop_cluster EXIT
    cat > "$settings" <<SETTINGS
ClusterName=ensprune
NodeName=node1 NodeAddr=127.0.0.1 Port=17001 CPUs=2 RealMemory=8000
NodeName=node2 NodeAddr=127.0.0.1 Port=17002 CPUs=2 RealMemory=8000
PartitionName=test Nodes=ALL Default=YES OverSubscribe=EXCLUSIVE State=UP
SlurmctldHost=$host(127.0.0.1)
# A lost node is noticed, and its job may start again, after seconds and not minutes.
SlurmdTimeout=15
AuthInfo=socket=$cluster/munged.socket,cred_expire=20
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
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmctldLogFile=$cluster/slurmctld.log
SlurmdSpoolDir=$cluster/spool-%n
SlurmdPidFile=$cluster/%n.pid
SlurmdLogFile=$cluster/%n.log
SETTINGS

    ip netns add "$namespace"
    on_cluster ip link set lo up
    # SLURM resolves no name until some address other than 127.0.0.1 exists.
    on_cluster ip address add 127.0.0.2/8 dev lo
    mungekey --create --keyfile="$cluster/munged.key"
    on_cluster munged --socket="$cluster/munged.socket" --key-file="$cluster/munged.key" \
        --seed-file="$cluster/munged.seed" --pid-file="$cluster/munged.pid" \
        --log-file="$cluster/munged.log"
    on_cluster slurmctld
    for node in "${nodes[@]}"; do
        start_node "$node"
    done
    SECONDS=0
    until [ "$(on_cluster sinfo --noheader --format=%T)" = idle ]; do
        [ $SECONDS -lt 60 ] || fail "SLURM did not start: $(tail "$cluster"/*.log)"
        sleep 1
    done
}

through_executor() {
    on_cluster timeout --kill-after=30 900 ensprune run --profile slurm \
        --resources slots="${slots:-1}" --slurm-no-account --slurm-status-command squeue \
        --latency-wait 5 --slurm-init-seconds-before-status-checks 2 \
        --seconds-between-status-checks 2 "$@"
}

jobs_in_state() { on_cluster squeue --noheader --states="$1" --format=%i | wc -l; }

nodes_used() { on_cluster squeue --noheader --states=COMPLETED --format=%N | sort -u | xargs; }

# If the method `held` finds the file `hold` here, it names its node and stalls there, once.
signals=$scratch/signals
mkdir "$signals"
cat > "$scratch/held.py" <<METHOD
import os
import time
from pathlib import Path

from workflow_lib import Pruner

class Held(Pruner):
    def select(self, problem, rng):
        try:
            os.rename("$signals/hold", "$signals/taken")
        except FileNotFoundError:
            return rng.permutation(problem.n_members)[:5]
        Path("$signals/node").write_text(os.uname().nodename)
        time.sleep(3600)
METHOD
methods="methods={all: {}, auto: {}, dep: {params: {evaluations: 500}},
    held: {use: '$scratch/held.py:Held'}}"

losing_a_node() {
    touch "$signals/hold"
    study lost through_executor --config "$methods" &
    local run=$!
    until [ -s "$signals/node" ]; do
        kill -0 $run || fail "The run ended before a node could be lost."
        sleep 1
    done
    lost=$(cat "$signals/node")
    lose_node "$lost"
    wait $run
}

[ "$(id -u)" = 0 ] || fail "This test needs root."
[ ! -e "$settings" ] || fail "$settings exists: this machine has a SLURM of its own."
for program in slurmctld munged ip unshare; do
    command -v $program > /dev/null || fail "Install slurm-wlm, munge and iproute2."
done
start_cluster

# The manual's commands name an account that is not here, so they are only planned.
mkdir "$scratch/manual"
cd "$scratch/manual"
sed -e :join -e '/\\$/{N; s/\\\n//; b join}' "$checkout/docs/clusters.md" |
    grep '^ensprune run --profile slurm' > commands
while read -r -u 3 command; do
    on_cluster bash -c "${command/dep-paper/dep-paper datasets=[iris]} --slurm-status-command squeue --dry-run --quiet"
done 3< commands

study local on_cluster ensprune run --config "$methods"

study executor through_executor --config "$methods"
same_scores local executor
[ "$(jobs_in_state COMPLETED)" = 4 ] || fail "Two blocks of two data sets should be four jobs."
[ "$(nodes_used)" = "${nodes[*]}" ] || fail "Every node should have had a job: $(nodes_used)"

study allocation on_cluster timeout --kill-after=30 900 sbatch --wait --cpus-per-task=2 \
    --mem-per-cpu=100M "$checkout/profiles/slurm/one-allocation.sh" --config "$methods"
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
if slots=2 through_executor --retries 1 --config splits=1 'datasets=[iris]' 'pool={size: 5}' \
    'methods={all: {}, failing: {use: "failing.py:Failing"}, kappa: {}}' 2>&1 | tee said; then
    fail "A run with a failing method should fail."
fi
grep -q "method 'failing' failed on data set 'iris', split 0" said
grep -q '^iris,0,all,' reports/default/scores.csv
memory=$(on_cluster squeue --noheader --states=FAILED --sort=i --format=%m | tr -d M | xargs)
read -r first second <<< "$memory"
[ "$second" = $((2 * first)) ] || fail "The retry should double the memory, but asked: $memory"

# A node is lost while a method selects on it, with that method's file half written.
losing_a_node
same_scores local lost
grep -E "JobId=.*(failed|failure of) node $lost" "$cluster/slurmctld.log" ||
    fail "SLURM saw no job on $lost fail: $(tail -40 "$cluster/slurmctld.log")"
echo "The SLURM test passed."
