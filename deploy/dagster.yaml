# Dagster's instance for several machines. Copy it into $DAGSTER_HOME on each of them.
storage:
  postgres:
    postgres_url:
      env: DAGSTER_POSTGRES_URL

# A step's stdout would be saved on the disk of its worker, where the UI cannot read it.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# Ends a run whose own process has died, or that no worker is left to finish.
run_monitoring:
  enabled: true
  max_runtime_seconds: 7200

telemetry:
  enabled: false

# No welcome dialog, which loads a video from the web.
nux:
  enabled: false
