#!/usr/bin/env bash
# Checks this profile against a real Slurm, started on loopback in a network namespace of its own.
# The tables must equal a local run's, although one job is cancelled while it runs.
# Needs root, .venv, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
    exec unshare --net "$0" --inside
fi

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
chmod 755 "$work"
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$work"' EXIT

ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with only 127.0.0.1, Slurm's resolver sees no IPv4 at all

export SLURM_CONF=$work/slurm.conf
cat > "$SLURM_CONF" <<END
ClusterName=qrl
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=all Nodes=node Default=YES State=UP
END

start() {
    "$@" > "$work/$1.out" 2>&1 &
    daemons+=($!)
}

wait_until() {
    for _ in $(seq 600); do
        if eval "$1" > /dev/null 2>&1; then return; fi
        sleep 0.5
    done
    tail "$work"/*.out
    echo "Gave up waiting for: $1" >&2
    exit 1
}

mungekey --keyfile "$work/munge.key"
start munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed"
wait_until '[[ -S $work/munge.socket ]]'
start slurmctld -D
start slurmd -D -N node
wait_until 'sinfo --noheader --format=%T | grep idle'

cat > "$work/study.yaml" <<END
seeds: 35
environments: {rooms: {kind: rooms, room_size: 5, slip: 0.2, steps: 3_000_000}}
learners: {plain: {method: q_learning}}
END
snakemake=("$root/.venv/bin/snakemake" --snakefile "$root/Snakefile" --configfile "$work/study.yaml")

"${snakemake[@]}" --directory "$work/local" --cores 2 > "$work/local.out" 2>&1
# With an empty cache, into which jobs compile at the same time.
NUMBA_CACHE_DIR=$work/kernels "${snakemake[@]}" --directory "$work/cluster" --profile "$root/profiles/slurm" > "$work/cluster.out" 2>&1 &
study=$!
wait_until 'ls "$work"/cluster/results/learn_primary/*.log'
scancel --state=RUNNING --name=qrl-learn_primary
wait "$study" || { cat "$work/cluster.out"; exit 1; }

grep "Trying to restart" "$work/cluster.out"
for table in environments.csv summary.csv curves.csv rooms/states.csv; do
    cmp "$work/local/reports/$table" "$work/cluster/reports/$table"
done
echo "The cancelled job was retried, and the tables equal the local run's."
