"""Kinds about running HDFS, and reading what an answer has left in it."""
