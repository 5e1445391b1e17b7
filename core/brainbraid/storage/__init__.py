"""Writing files so that a crash leaves them whole and reading them runs no code."""
