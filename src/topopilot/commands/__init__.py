"""The commands that change a workflow, the one resolver that applies them, and their read-back."""
