"""Files, frames and other tools' logs, read as replies."""
