source: asset:production/traces
columns:
  message: input
  team: output
  partition: metadata
time_column: ts
windows: {test: 1d, val: 1d}
watch: true
# A real project would commit the lock. This one leaves the clone as it found it.
lock: false
dagster:
  key_prefix: evals
  group_name: evals
  owners: [team:support]
