source: asset:production/traces
columns:
  message: input
  team: output
  partition: metadata
time_column: ts
windows: {test: 1d, val: 1d}
variants:
  current: asset:replies/current
  new: asset:replies/new
watch: true
# A real project would commit the lock. This one leaves the clone as it found it.
lock: false
dagster:
  key_prefix: evals
  group_name: evals
  owners: [team:support]
