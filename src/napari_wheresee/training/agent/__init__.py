"""Training the agent, adapting it and cross-validating it."""
