#!/usr/bin/env bash
# A one-node cluster to practise on: Slurm, the hub and four accounts, set up as docs/cluster.md says.
# Usage, as root on Debian: deploy/rehearse.sh [COMMAND...]. Without a command, it opens a shell.
# Needs: apt install --no-install-recommends slurmctld slurmd slurm-client munge bubblewrap iproute2
# and a Python 3.14 that every account can run, as python3.14 or in PYTHON.
# It all lives in namespaces of its own, with no network but loopback, and is gone afterwards.
set -euo pipefail
deploy=$(cd "$(dirname "$0")" && pwd)

if [ -z "${REHEARSAL:-}" ]; then
  [ "$(id -u)" = 0 ] || { echo "Run this as root." >&2 && exit 1; }
  REHEARSAL=$(mktemp -d)
  export REHEARSAL
  trap 'rm -rf "$REHEARSAL"' EXIT
  "$deploy/bundle.sh" "$REHEARSAL/bundle"
  unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc "$0" "$@"
  exit
fi
[ $$ = 1 ] || { echo "This is already a rehearsal." >&2 && exit 1; }

ip link set lo up
# Slurm resolves no name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname node
mkdir "$REHEARSAL"/{etc,work,srv,hub}
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$REHEARSAL/etc,workdir=$REHEARSAL/work" /etc
mount --bind "$REHEARSAL/srv" /srv
chmod 755 /srv /etc
mount -t tmpfs -o mode=755 tmpfs /run
printf '127.0.0.1 localhost node\n' >/etc/hosts

export PASSWORD=$(head -c 12 /dev/urandom | base64)
groupadd students
mkdir /srv/home
for name in teacher student1 student2 outsider; do
  useradd --no-log-init --create-home --base-dir /srv/home --shell /bin/bash "$name"
  # The worst that a cluster's homes may be.
  chmod 755 "/srv/home/$name"
  echo "$name:$PASSWORD" | chpasswd
done
gpasswd --members student1,student2 students

# The node claims more than it has, and a GPU that is only a name. Arrays are kept tiny, so that a
# small class goes past their limit.
mkdir -p /etc/slurm /run/munge /run/slurm/{control,node}
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=rehearsal
SlurmctldHost=node(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=/run/slurm/control
SlurmdSpoolDir=/run/slurm/node
SlurmctldPidFile=/run/slurm/control.pid
SlurmdPidFile=/run/slurm/node.pid
SlurmctldLogFile=/run/slurm/control.log
SlurmdLogFile=/run/slurm/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MaxArraySize=2
GresTypes=gpu
NodeName=node NodeAddr=127.0.0.1 CPUs=16 RealMemory=64000 Gres=gpu:1
PartitionName=teaching Nodes=node Default=YES
CONF
mknod /run/slurm/gpu0 c 1 3
echo "Name=gpu File=/run/slurm/gpu0" >/etc/slurm/gres.conf
(umask 077 && head -c 1024 /dev/urandom >/run/munge/key)
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd
sinfo >/dev/null

root=/srv/augcourse
"$REHEARSAL/bundle/install.sh" $root teacher
export PATH=$root/env/bin:/usr/sbin:/usr/bin:/sbin:/bin
su teacher -c "$root/env/bin/augcourse class init $root/class --exchange $root/exchange --lessons 1-3,6"
printf '[jobs.GPU]\ncpus-per-task = 3\nmem = "6G"\ngres = "gpu:1"\n' >>$root/settings.toml
# So that a test can ask JupyterLab to scroll and to save.
echo "c.LabApp.expose_app_in_browser = True" >>$root/env/etc/jupyter/jupyter_server_config.py
(cd "$REHEARSAL/hub" && exec $root/env/bin/jupyterhub -f $root/jupyterhub_config.py >log 2>&1) &
hub=$!
until grep -qs "JupyterHub is now running" "$REHEARSAL/hub/log"; do
  kill -0 $hub || { cat "$REHEARSAL/hub/log" >&2 && exit 1; }
  sleep 0.5
done

echo "The hub is at http://127.0.0.1:8000, from this shell only, and logs to $REHEARSAL/hub/log."
echo "Accounts: teacher, student1, student2 and outsider. Their password is in \$PASSWORD."
"${@:-bash}" && exit 0 || exit
