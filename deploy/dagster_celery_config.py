"""The workers' settings. dagster-celery imports a module of this name from $PYTHONPATH."""

# A step stays in Redis until it has ended. If its worker's machine dies, another worker takes it
# once the timeout has passed; otherwise its run would wait for ever. A step that is merely slower
# than that runs twice, which does the store no harm.
task_acks_late = True
broker_transport_options = {"visibility_timeout": 15 * 60}

# A worker holds back no step that an idle one could take.
worker_prefetch_multiplier = 1
