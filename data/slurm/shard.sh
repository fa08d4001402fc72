# One task of the array. kgprobe writes the variables above.
set -euo pipefail

# SQLite's locks cannot be trusted on a shared file system. So the cache is on this node's own disk,
# and a copy that nothing has open is saved, for the task to start from if it is run again.
saved="$saved/cache-$SLURM_ARRAY_TASK_ID"
cache="$(mktemp -d)"
trap 'rm -rf "$cache"' EXIT
for kind in data graphs; do
  if [[ -d "$shared_cache/$kind" ]]; then ln -s "$shared_cache/$kind" "$cache/"; fi
done
if [[ -f "$saved/scores.sqlite" ]]; then cp "$saved/scores.sqlite" "$cache/"; fi

save() { "$kgprobe" cache --quiet --cache-dir "$cache" --copy-to "$saved" > /dev/null || true; }

# Slurm sends this before it pre-empts the task.
trap 'save; exit 143' TERM

"$kgprobe" "${run[@]}" --shard "$SLURM_ARRAY_TASK_ID/$shards" --cache-dir "$cache" &
worker=$!
saved_at=$SECONDS
while kill -0 "$worker" 2> /dev/null; do
  sleep 0.5 || true
  if ((SECONDS - saved_at >= 60)); then
    save
    saved_at=$SECONDS
  fi
done
save
wait "$worker"
