"""Pictures drawn from what really happened on the cluster."""
