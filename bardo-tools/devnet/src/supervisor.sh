# Usage: sh supervisor.sh SCRATCH COMMAND...
#
# Runs COMMAND until standard input gives a line or closes, then removes the folder SCRATCH. The
# kernel closes a pipe however its holder dies, so this also works after SIGKILL.
scratch=$1
shift

"$@" &
child=$!

# Only the command holds the output pipe now, so its end tells the parent that the command is gone.
# Standard input moves to 3 because a background job reads /dev/null.
exec >/dev/null 2>&1 3<&0
{ read -r _ <&3; kill -KILL "$child"; } &
watcher=$!

wait "$child"
# Left waiting, the watcher could later signal a process that has inherited the id.
kill "$watcher"
wait

# If the command died by itself, the parent may still be using the folder.
read -r _
command -p rm -rf "$scratch"
