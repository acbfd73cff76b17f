# Model-written support tickets, each with the team that should answer it.
source: tickets.csv
columns:
  id: skip
  message: input
  channel: metadata
  team: output
objective: Route each ticket to a team
stratify_by: team
exports: [ap, jsonl]
