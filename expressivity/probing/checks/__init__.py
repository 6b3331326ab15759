"""What must hold of a model before its rows mean anything, and why a call failed."""
