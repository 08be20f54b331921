"""The `hadooplab` command."""
