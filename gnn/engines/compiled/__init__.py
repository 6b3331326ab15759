"""The whole training step as compiled loops over the module's own parameters."""
