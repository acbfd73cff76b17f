# A model-written brief with no expected answer. That is single mode: one case, nothing held out.
source: brief.json
columns:
  product: input
  audience: input
  task: input
