source: ../../datasets/tickets.csv
columns:
  id: skip
  message: input
  channel: metadata
  team: output
stratify_by: team
variants:
  baseline: asset:baseline
  tuned: asset:tuned
require: macro_f1 >= 0.4
fail_if_worse: true
# A real project would commit the lock. This one leaves the clone as it found it.
lock: false
