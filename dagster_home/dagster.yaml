telemetry:
  enabled: false

# No welcome dialog, which loads a video from the web.
nux:
  enabled: false
